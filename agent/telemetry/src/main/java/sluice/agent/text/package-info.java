/**
 * Formats output for people and programs. {@link TextTable} is for terminals, {@link JsonWriter}
 * for programs and {@link HtmlPage} for browsers.
 */
package sluice.agent.text;
