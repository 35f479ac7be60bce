package dev.gfxkiln.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentsTest {
    record Layer(String name, @JsonProperty("extends") List<String> parents, List<Layer> layers) {}

    @ParameterizedTest
    @ValueSource(
            strings = {
                "name: a\nextends: b\n",
                "NAME: a\r\n\r\nExtends: [b]\r\n",
                "---\nname: a\nextends: b # not an *alias\n---\n",
                "\n```yaml\r\nname: a\r\nextends: b\r\n```\r\n"
            })
    void readsWhatPeopleSave(String text) {
        assertThat(Documents.yaml(text, "a.yaml", Layer.class)).isEqualTo(new Layer("a", List.of("b"), List.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        name: a\\nlayers:\\n- nmae: b      | line 3: unknown key 'nmae'. Did you mean 'name'?
        name: a\\nextend: b                | line 2: unknown key 'extend'. Did you mean 'extends'?
        extends: b                         | name: a value is required
        name: &n a\\nextends: [*n]         | line 2: *n is a YAML alias
        name: a\\n---\\nname: b            | line 3: a second document
        name: a\\nlayers:\\n\\t- name: b   | line 3: there is a tab
        name: a\\nextends:\u00a0b\\n       | line 2: there is a no-break space
        name:\u00a0a\\nextends: b          | line 1: there is a no-break space
        """)
    void namesTheLineAndTheCause(String text, String message) {
        assertThatThrownBy(() -> Documents.yaml(text.translateEscapes(), "a.yaml", Layer.class))
                .isInstanceOf(Failure.class)
                .hasMessageContainingAll("a.yaml", message);
    }

    @Test
    void refusesDeepNesting() {
        assertThatThrownBy(() -> Documents.yaml("name: " + "[".repeat(100_000), "a.yaml", Layer.class))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("nesting depth");
    }
}
