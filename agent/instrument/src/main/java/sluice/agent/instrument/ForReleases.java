package sluice.agent.instrument;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a class of an adapter that serves only some releases of its broker. Other releases are not
 * checked for what it uses, so the adapter must not load it there.
 */
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.TYPE)
public @interface ForReleases {
  /** The first release that it serves; empty for no bound. */
  String since() default "";

  /** The first release that it no longer serves; empty for no bound. */
  String before() default "";
}
