package dev.gfxkiln.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What can be known to be wrong without a service is refused before one is started. */
class ClientInputTest {
    private static final String MODULE =
            "name: demo\nchips: [cpu]\nmodules:\n  - name: main\n    source: model.mlir\n    ";

    @TempDir
    Path folder;

    @BeforeEach
    void writeFiles() throws IOException {
        Files.writeString(folder.resolve("model.mlir"), "module {}");
        Files.writeString(folder.resolve("empty.mlir"), "");
        Files.writeString(folder.resolve("model.vmfb"), "PK");
        Files.writeString(folder.resolve("manifest.json"), "{}");
        Files.writeString(folder.resolve("pickle.irpa"), "not an archive");
        Files.writeString(folder.resolve("pointer.irpa"), "version https://git-lfs.github.com/spec/v1\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        wieghts: {model: w.irpa}                       | unknown key 'wieghts'. Did you mean 'weights'?
        weights: {model: picle.irpa}                   | picle.irpa does not exist. Did you mean 'pickle.irpa'?
        weights: {model: pickle.irpa}                  | modules[0].weights.model[0]: pickle.irpa is not an .irpa
        weights: {model: pointer.irpa}                 | Git LFS pointer
        weights: {model: []}                           | expected a file or a list of files
        weights: {model: 'sha256:12'}                  | not a SHA-256 digest
        onnx: {opset: 17}                              | model.mlir is not an ONNX file
        matrix: [drivers]                              | one of driver, allocator, weights, memory
        overrides: [{when: {}, source: empty.mlir}]    | overrides[0]: empty.mlir is empty
        overrides: [{when: {}, tuningSpec: 'hf://x'}]  | Write hf://owner/repo/path
        checks: [{function: main, inputs: [x.bin]}]    | 4xbf16=@x.bin
        checks: [{function: main, inputs: [x.npy]}]    | x.npy does not exist
        checks: [{function: main, repeats: 0}]         | repeats
        checks: [{inputs: []}]                         | function: a value is required
        """)
    void aFaultInAModuleIsNamed(String line, String message) throws IOException {
        Files.writeString(folder.resolve("gfxkiln.yaml"), MODULE + line);

        assertThat(refused(2, "build .")).contains("gfxkiln.yaml", message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        {nmae: a}                                                                                   | Did you mean 'name'?
            name: a\\nmodules:\\n- {name: m, sorce: model.mlir}                                          | line 3: unknown key 'sorce'. Did you mean 'source'?
            name:\u00a0a: b                                                                             | no-break space
            {name: &n a, version: *n}                                                                   | *n is a YAML alias
            name: a\\n---\\nname: b                                                                      | line 3: a second document
            name: a\\n---\\n                                                                             | No chip is named
            name: [a                                                                                    | line 1
            {name: a, chips: cpu}                                                                       | modules: there is none
        {name: a b, chips: cpu, modules: [{name: m, source: model.mlir}]}                           | name: 'a b' is not allowed
        {name: a, chips: gfx110, modules: [{name: m, source: model.mlir}]}                          | chips: Unknown chip 'gfx110'
        {name: a, modules: [{name: m, source: model.mlir}]}                                         | No chip is named
        {name: a, chips: cpu, modules: [{name: m, source: model.vmfb}]}                             | not a .mlir, .mlirbc or .onnx
        {name: a, chips: cpu, modules: [{name: m, source: model.mlir}, {name: M, source: x.mlir}]}  | two modules are called 'M'
        {name: a, chips: cpu, files: manifest.json, modules: [{name: m, source: model.mlir}]}       | something else at 'manifest.json'
        """)
    void aFaultInASpecIsNamed(String spec, String message) throws IOException {
        Files.writeString(folder.resolve("gfxkiln.yaml"), spec.translateEscapes());

        assertThat(refused(2, "build")).contains("gfxkiln.yaml", message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        2 | build .                                          | has no gfxkiln.yaml
        2 | build modle.mlir --chip cpu                      | Did you mean 'model.mlir'?
        2 | build empty.mlir --chip cpu                      | empty.mlir is empty
        2 | build model.vmfb --chip cpu                      | neither a spec nor a model's source
        2 | build model.mlir --chip gfx11OO                  | --chip: Unknown chip
        2 | build model.mlir --chip cpu --accept verifed     | Did you mean 'verified'?
        2 | build model.mlir --chip cpu --timeout soon       | --timeout: 'soon'
        2 | build model.mlir --chip cpu --tag a --no-tag     | contradict
        2 | build model.mlir --chip cpu --version ../1       | --version
        2 | build model.mlir --chip cpu --junit .            | cannot be written
        2 | fetch demo --chip cpu --max-stale old -o out     | --max-stale: 'old'
        2 | fetch a:b:c --chip cpu -o out                    | NAME:VERSION
        2 | fetch demo --chip cpu -o model.mlir              | is a file
        2 | fetch demo --chip cpu --report x -o out          | Keep one
        2 | fetch demo --chip cpu --locked -o out            | gfxkiln.lock does not exist
        3 | fetch demo --chip gfx1199 -o out                 | Unknown chip 'gfx1199'
        3 | fetch demo --report model.mlir -o out            | names no GPU
        3 | fetch demo --chip cpu --runtime 3.14.0 --offline -o out | The cache has no bundle
        2 | cancel ../tokens                                 | not a build's id
        2 | list model                                       | Did you mean 'models'?
        """)
    void aFaultInACommandIsNamed(int exit, String command, String message) {
        assertThat(refused(exit, command)).contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        <<<<<<< HEAD                                  | line 1: this is not JSON
            {"models": []}                                | has no formatVersion
        {"formatVersion": 2}                          | Upgrade gfxkiln
        {"formatVersion": 1, "models": []}            | does not lock demo
        {"formatVersion": 1, "models": [{"name": "demo", "version": "1", "variant": "default"}]} | demo has no bundles
        """)
    void aDamagedLockFileNeverUnlocks(String lock, String message) throws IOException {
        Files.writeString(folder.resolve("gfxkiln.lock"), lock);

        assertThat(refused(2, "fetch demo --chip cpu --locked -o out")).contains("gfxkiln.lock", message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"profile: link.yaml", "profile: own.yaml", "flags: --iree-codegen-tuning-spec-path=link.mlir"})
    void aProfileOrAFlagCannotFollowALinkOut(String line) throws IOException {
        Path in = Files.createDirectory(folder.resolve("in"));
        Files.writeString(in.resolve("model.mlir"), "module {}");
        Files.writeString(in.resolve("own.yaml"), "{formatVersion: 1, layers: [{when: {}, tuningSpec: link.mlir}]}");
        Files.writeString(in.resolve("gfxkiln.yaml"), "name: demo\nmodules: {name: a, source: model.mlir}\n" + line);
        Files.createSymbolicLink(in.resolve("link.yaml"), folder.resolve("model.mlir"));
        Files.createSymbolicLink(in.resolve("link.mlir"), folder.resolve("model.mlir"));

        assertThat(refused(2, "build in --chip cpu")).containsPattern("link\\.\\w+ is a symbolic link");
    }

    private String refused(int exit, String command) {
        Path home = folder.resolve("home");
        JsonNode problem = Cli.offline(home)
                .in(folder)
                .run((command + " --json").split(" "))
                .exits(exit)
                .json();
        assertThat(home.resolve("local")).doesNotExist();
        assertThat(problem.has("rejected")).isEqualTo(exit == 3);
        return problem.get("error").asText();
    }
}
