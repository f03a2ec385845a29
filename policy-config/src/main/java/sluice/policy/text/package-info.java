/**
 * Small text utilities: wildcard matching ({@link Glob}), safe printing of untrusted text ({@link
 * Printable}) and suggestions for misspelt words ({@link Spelling}).
 */
package sluice.policy.text;
