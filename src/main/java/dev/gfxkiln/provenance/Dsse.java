package dev.gfxkiln.provenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/** What a DSSE signature covers. The type is part of it, so an endorsement can never pass for a statement. */
final class Dsse {
    static final String STATEMENT = "application/vnd.in-toto+json";
    static final String INDEX = "application/vnd.gfxkiln.index+json";
    static final String ENDORSEMENT = "application/vnd.gfxkiln.key";

    private Dsse() {}

    /** DSSE's pre-authentication encoding. */
    static byte[] message(String payloadType, byte[] payload) {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.writeBytes(
                ("DSSEv1 " + payloadType.length() + " " + payloadType + " " + payload.length + " ").getBytes(UTF_8));
        message.writeBytes(payload);
        return message.toByteArray();
    }
}
