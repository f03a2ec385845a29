# An image that holds only the jar and a cp command. Build it in the folder that has the jar.
FROM busybox:stable
COPY sluice-agent.jar /sluice/sluice-agent.jar
