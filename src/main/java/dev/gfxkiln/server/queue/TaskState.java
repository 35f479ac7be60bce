package dev.gfxkiln.server.queue;

import dev.gfxkiln.document.Word;

public enum TaskState implements Word {
    QUEUED,
    RUNNING,
    /** It has its result. A validation that rejects is done too, and has a diagnosis. */
    DONE,
    FAILED,
    CANCELLED;

    public boolean pending() {
        return this == QUEUED || this == RUNNING;
    }
}
