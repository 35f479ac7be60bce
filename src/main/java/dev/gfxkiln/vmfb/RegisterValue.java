package dev.gfxkiln.vmfb;

import java.nio.ByteBuffer;

/** What is known of a VM register's contents without running the function. */
sealed interface RegisterValue {
    RegisterValue UNKNOWN = new Unknown();

    record Unknown() implements RegisterValue {}

    record Whole(long value) implements RegisterValue {}

    /** One of the module's constants; empty for a null reference. */
    record Bytes(ByteBuffer buffer) implements RegisterValue {}

    record Argument(int index) implements RegisterValue {}

    record Tensor(String type) implements RegisterValue {}
}
