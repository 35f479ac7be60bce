package dev.gfxkiln.profile;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What was renamed, left out or chosen on the user's behalf. A warning is a note that the user must see. */
public final class Notes {
    private final Set<String> all = new LinkedHashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    public void note(String text) {
        all.add(text);
    }

    public void warn(String text) {
        all.add(text);
        warnings.add(text);
    }

    public List<String> all() {
        return List.copyOf(all);
    }

    public List<String> warnings() {
        return List.copyOf(warnings);
    }
}
