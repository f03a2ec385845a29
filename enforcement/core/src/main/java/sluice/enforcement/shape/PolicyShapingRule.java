package sluice.enforcement.shape;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.shaping.spi.Payload;
import sluice.spi.host.Log;
import sluice.spi.shape.ShapedContent;
import sluice.spi.shape.ShapingRule;

/** One version of one policy's {@code shape}, in the form in which an adapter applies it. */
public final class PolicyShapingRule implements ShapingRule {
  public final Policy policy;
  public final ShaperChain chain;
  private final Log log;

  PolicyShapingRule(Policy policy, ShaperChain chain, Log log) {
    this.policy = policy;
    this.chain = chain;
    this.log = log;
  }

  @Override
  public ShapedContent apply(@Nullable Object body, Map<String, Object> properties)
      throws Exception {
    Payload before = new Payload(body, properties);
    Payload after = chain.shape(before);
    return new ShapedContent(
        after.body(),
        chain.marked(before, after).properties(),
        after != before,
        after.body() != before.body());
  }

  @Override
  public boolean compresses(boolean openWireBytes) {
    if (chain.compresses(false) && !chain.compresses(openWireBytes)) {
      log.once(
          "openwire bytes",
          "'compress: true' leaves bytes messages for OpenWire clients alone, since getBody() in Classic 6 would return them still compressed; if all use readBytes(), write 'compress: all'");
    }
    return chain.compresses(openWireBytes);
  }

  @Override
  public String name() {
    return chain.name();
  }

  @Override
  public boolean rewrites() {
    return chain.rewrites();
  }

  @Override
  public boolean readsBody() {
    return chain.readsBody();
  }

  @Override
  public boolean removes() {
    return chain.removes();
  }

  @Override
  public boolean removesFromBody() {
    return chain.removesFromBody();
  }

  @Override
  public boolean strips(String property) {
    return chain.strips(property);
  }

  @Override
  public boolean mayRemove(String property) {
    return chain.mayRemove(property);
  }
}
