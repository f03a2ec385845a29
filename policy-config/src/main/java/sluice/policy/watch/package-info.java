/** Reloads a policy file when it changes on disk. See {@link PolicyWatcher}. */
package sluice.policy.watch;
