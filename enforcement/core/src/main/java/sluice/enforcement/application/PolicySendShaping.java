package sluice.enforcement.application;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Enforcer;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyEventLog;
import sluice.enforcement.shape.PolicyContentRemoval;
import sluice.enforcement.shape.PolicyShapingRule;
import sluice.enforcement.shape.Shaping;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.shaping.spi.Payload;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.SendSettings;
import sluice.spi.application.SendShaping;
import sluice.spi.application.ShapeableSend;
import sluice.spi.host.Log;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Operation;
import sluice.spi.shape.ShapedContent;

/**
 * Chooses the policy that shapes an application's send, and what becomes of the send if that fails.
 */
final class PolicySendShaping implements SendShaping {
  private final Enforcer enforcer;
  private final Shaping shaping;
  private final PolicyContentRemoval removal;
  private final PolicyEventLog events;
  private final ConnectionState unknownConnection;

  PolicySendShaping(
      Enforcer enforcer,
      Shaping shaping,
      PolicyContentRemoval removal,
      PolicyEventLog events,
      ConnectionState unknownConnection) {
    this.enforcer = enforcer;
    this.shaping = shaping;
    this.removal = removal;
    this.events = events;
    this.unknownConnection = unknownConnection;
  }

  @Override
  public <C> @Nullable C shape(ShapeableSend<C> send, SendSettings settings) throws RemovalFailure {
    Policy policy = ((TrafficClass) settings).settings.shapeFrom;
    if (policy != null) {
      return apply(shaping.ruleOf(policy, 0), send, settings.importance());
    }
    // After a fault in the scheduler the gates follow no policy, until it has been restarted.
    return enforcer.snapshot() != enforcer.intended() ? removeContent(send) : null;
  }

  @Override
  public <C> @Nullable C removeContent(ShapeableSend<C> send) throws RemovalFailure {
    PolicyShapingRule rule = removingRule(send);
    return rule == null ? null : apply(rule, send, Importance.DEFAULT);
  }

  @Override
  public boolean mayEvadeRemoval(GatedMessage send) {
    return ConnectionState.of(send) == unknownConnection && removingRule(send) == null;
  }

  @Override
  public void refuseIfCovered(@Nullable Address destination, String reason) throws RemovalFailure {
    PolicyShapingRule rule;
    try {
      rule = removal.anyRuleForSendTo(destination);
    } catch (RuntimeException | Error cannotBeMatched) {
      rule = removal.anyRuleForSendTo(null);
    }
    if (rule != null) {
      throw refusal(rule.policy, reason);
    }
  }

  private @Nullable PolicyShapingRule removingRule(GatedMessage send) {
    return !removal.isNeeded()
        ? null
        : (PolicyShapingRule)
            removal
                .rulesFor(ConnectionState.of(send).client, Operation.PUBLISH)
                .ruleFor(send.address(), send);
  }

  private <C> @Nullable C apply(PolicyShapingRule rule, ShapeableSend<C> send, int importance)
      throws RemovalFailure {
    if (!rule.chain.appliesTo(send.field(ShaperChain.MARK))) {
      return null;
    }
    long since = System.nanoTime();
    try {
      C shaped =
          send.shapedCopy(
              rule,
              (body, properties) -> run(rule.chain, new Payload(body, properties), importance));
      if (shaped != null) {
        events.shaped(JvmRole.APPLICATION, rule.policy, System.nanoTime() - since);
      }
      return shaped;
    } catch (Exception | Error failure) {
      return fallBack(rule, send, Log.reasonOf(failure));
    }
  }

  private @Nullable ShapedContent run(ShaperChain chain, Payload before, int importance)
      throws IOException {
    Payload after =
        chain.rewrites()
            ? shaping.executor.await(importance, chain, () -> chain.shape(before))
            : before;
    if (after == before && !chain.compresses(false)) {
      return null;
    }
    return new ShapedContent(
        after.body(),
        chain.marked(before, after).properties(),
        after != before,
        after.body() != before.body());
  }

  private <C> @Nullable C fallBack(PolicyShapingRule rule, ShapeableSend<C> send, String reason)
      throws RemovalFailure {
    if (!rule.removesFromBody()) {
      try {
        C stripped = rule.removes() ? send.strippedCopy(rule) : null;
        events.unshaped(
            JvmRole.APPLICATION,
            rule.policy,
            stripped == null ? "went as it was" : "went without the stripped properties",
            reason);
        return stripped;
      } catch (Exception cannotBeCopied) {
        // The send fails, as for a body that could not be filtered.
      }
    }
    throw refusal(rule.policy, reason);
  }

  /** Counts a send that must fail, and gives the exception for its sender. */
  private RemovalFailure refusal(Policy policy, String reason) {
    events.unshaped(JvmRole.APPLICATION, policy, "was not sent", reason);
    return new RemovalFailure(
        "Sluice: policy "
            + Printable.quoted(policy.name)
            + " removes content, and could not shape this message: "
            + reason
            + "; the message was not sent");
  }
}
