package dev.gfxkiln.api;

/** An Ed25519 public key, in base64 of its 32 bytes. Its id is the SHA-256 of those bytes. */
public record VerificationKey(String keyid, String publicKey) {}
