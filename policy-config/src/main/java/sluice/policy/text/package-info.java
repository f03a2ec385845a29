/**
 * Small text utilities: wildcard matching ({@link Glob}) and suggestions for misspelt words ({@link
 * Spelling}).
 */
package sluice.policy.text;
