/**
 * Reads the metrics that conditions, control loops and fleets depend on, such as CPU, heap, network
 * traffic, battery charge and JMX attributes. Start with {@link Sensor}.
 */
package sluice.controller.sensor;
