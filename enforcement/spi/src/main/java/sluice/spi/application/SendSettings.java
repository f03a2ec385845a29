package sluice.spi.application;

/** What the policies that match a message ask of its send. */
public interface SendSettings {
  int importance();

  /** Whether the importance is to be sent as its JMSPriority. */
  boolean setsJmsPriority();

  /** The length of the background queue that it may go to; 0 for none. */
  int async();
}
