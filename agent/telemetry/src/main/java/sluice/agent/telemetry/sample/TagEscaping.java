package sluice.agent.telemetry.sample;

import java.io.UnsupportedEncodingException;
import java.net.URLDecoder;
import java.net.URLEncoder;

/** Turns any text into one word without a comma, as a log's tags and rows need it, and back. */
final class TagEscaping {
  private TagEscaping() {}

  static String word(String text) {
    try {
      return URLEncoder.encode(text, "UTF-8");
    } catch (UnsupportedEncodingException impossible) {
      throw new AssertionError(impossible);
    }
  }

  static String text(String word) {
    try {
      return URLDecoder.decode(word, "UTF-8");
    } catch (UnsupportedEncodingException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
