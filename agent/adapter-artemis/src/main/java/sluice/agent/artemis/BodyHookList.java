package sluice.agent.artemis;

import static sluice.agent.artemis.ArtemisInstrumentation.POST_OFFICE;
import static sluice.agent.artemis.ArtemisInstrumentation.ROOT;
import static sluice.agent.artemis.ArtemisInstrumentation.SERVER;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;
import static sluice.agent.instrument.Hook.unless;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/** The hooks in Artemis that keep a large message's body until the last address has finished. */
final class BodyHookList {
  private static final String BODY = ROOT + "core/persistence/impl/journal/LargeBody";
  private static final String PAGE = ROOT + "core/paging/impl/Page";

  static final List<Hook> HOOKS =
      Arrays.asList(
          insteadOf(
              "PagingManager.reloadStores()",
              SERVER + "impl/ActiveMQServerImpl",
              "initialisePart2(",
              "body.SharedBodyHooks.reloadStores"),
          onEntry(POST_OFFICE, "reload(", "body.SharedBodyHooks.reloading"),
          insteadOf(
              "PostOfficeImpl.processRoute(", POST_OFFICE, "route(", "body.SharedBodyHooks.route"),
          insteadOf(
                  "LargeServerMessage.deleteFile()",
                  PAGE,
                  "delete(",
                  "body.SharedBodyHooks.deleteIfUnused")
              .since("2.24"),
          unless(BODY, "releaseComplete()", "body.SharedBodyHooks.keepsFileAtRelease")
              .since("2.24"),
          onEntry(BODY, "deleteFile()", "body.SharedBodyHooks.forget").since("2.24"),
          insteadOf("Message.usageDown()", PAGE, "delete(", "body.SharedBodyHooks.releaseIfUnused")
              .before("2.24"),
          insteadOf(
                  "Queue.refDown(",
                  SERVER + "impl/RefsOperation",
                  "afterCommit(",
                  "body.SharedBodyHooks.countDownUnlessShared")
              .before("2.24"),
          unless(BODY, "deleteFile()", "body.SharedBodyHooks.keepsFileAtDeletion").before("2.24"));

  private BodyHookList() {}
}
