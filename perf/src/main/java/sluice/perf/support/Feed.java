package sluice.perf.support;

/** A topic with a steady stream of non-persistent messages. */
public record Feed(String topic, double perSecond, int bytes) {}
