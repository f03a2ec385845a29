/**
 * Shapers for structured bodies. {@link FieldFilter} keeps or drops fields of JSON documents and
 * maps, and {@link XsltShaper} transforms XML.
 */
package sluice.shaping.text;
