package dev.gfxkiln.distribution;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.distribution.BundleIndex;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ImageTagsTest {
    @Test
    void everyNameGetsATagOfItsOwnThatRegistriesAndLayoutsTake() {
        Random random = new Random(7);
        Map<String, String> owners = new HashMap<>();
        for (int round = 0; round < 20_000; round++) {
            String name = word(random);
            String version = word(random);
            String chip =
                    List.of("gfx90a:xnack-", "gfx90a:xnack+", "cpu:x86_64-v3").get(random.nextInt(3));
            BundleIndex.Entry bundle = new BundleIndex.Entry(
                    version,
                    "default",
                    chip,
                    "3.14.0",
                    TargetState.HELD,
                    Level.INSPECTED,
                    null,
                    "digest",
                    null,
                    null,
                    "",
                    "");
            Set<String> tags = ImageTags.ofBundles(new BundleIndex(
                            1, name, "", 1, Instant.EPOCH, null, Map.of(), List.of(version), List.of(bundle), Map.of()))
                    .keySet();
            assertThat(tags).hasSize(2).allSatisfy(tag -> {
                assertThat(tag)
                        .hasSizeLessThanOrEqualTo(128)
                        .matches("[a-z0-9]++(([._-]|--)[a-z0-9]++)*+")
                        .contains("--");
                assertThat(owners.computeIfAbsent(tag, unused -> name + " " + version + " " + chip))
                        .isEqualTo(name + " " + version + " " + chip);
            });
            assertThat(ImageTags.ofModel(name)).doesNotContain("--");
        }
    }

    private static String word(Random random) {
        return "a"
                + random.ints(random.nextInt(50) == 0 ? 99 : random.nextInt(4), 0, 5)
                        .mapToObj(i -> "a.-_+".substring(i, i + 1))
                        .collect(joining());
    }
}
