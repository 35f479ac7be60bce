package dev.gfxkiln.server.metrics;

/** What is measured, and by which labels. The names are stored, and the database's triggers write some of them. */
public enum Measure {
    /** Plus or minus one task, by queue and by queued or running. */
    TASKS,
    /** Plus or minus one held target, by chip. */
    HELD,
    /** A sample of how many tasks wait, by compile or device. */
    DEPTH,
    /** Seconds in the queue, by the task's kind. */
    WAIT,
    /** Seconds on a worker, by the task's kind. */
    RUN,
    /** A lease that ended, by outcome. */
    TRY,
    /** A target that left the compile stage, by compiled, cached or failed. */
    COMPILE,
    /** A target that a device judged, by passed or rejected. */
    VERDICT,
    /** A target that failed, by cause, owner and chip. */
    FAILURE,
    /** A build that entered a state, by that state. */
    BUILD
}
