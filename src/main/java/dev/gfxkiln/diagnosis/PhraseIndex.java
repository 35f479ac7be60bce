package dev.gfxkiln.diagnosis;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the few phrases that a line could hold in one pass over it, however many rules there are. */
final class PhraseIndex {
    private static final int BITS = 16;
    private static final long KEY_MASK = (1L << (8 * Phrase.KEY_LENGTH)) - 1;

    private final boolean[] used = new boolean[1 << BITS];
    private final Map<Integer, List<Phrase>> bySlot = new HashMap<>();

    PhraseIndex(Collection<Phrase> phrases) {
        for (Phrase phrase : phrases) {
            long key = 0;
            for (char character : phrase.longestWords().toCharArray()) {
                key = roll(key, character);
            }
            used[slot(key)] = true;
            bySlot.computeIfAbsent(slot(key), unused -> new ArrayList<>()).add(phrase);
        }
    }

    Set<Phrase> candidates(String folded) {
        Set<Phrase> found = new HashSet<>();
        long key = 0;
        for (int i = 0; i < folded.length(); i++) {
            key = roll(key, folded.charAt(i));
            if (used[slot(key)]) {
                found.addAll(bySlot.getOrDefault(slot(key), List.of()));
            }
        }
        return found;
    }

    private static long roll(long key, char character) {
        return (key << 8 | (character & 0xff)) & KEY_MASK;
    }

    private static int slot(long key) {
        return (int) ((key * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - BITS));
    }
}
