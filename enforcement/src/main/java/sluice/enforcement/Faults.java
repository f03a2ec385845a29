package sluice.enforcement;

/** Hears of faults inside Sluice. Traffic has already been let through when it is called. */
public interface Faults {
  void report(String where, Throwable fault);
}
