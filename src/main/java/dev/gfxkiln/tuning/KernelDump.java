package dev.gfxkiln.tuning;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the contraction of each dispatch from what the compiler prints before it applies specs. */
final class KernelDump implements Consumer<String> {
    static final List<String> FLAGS = List.of(
            "--compile-to=executable-configurations",
            "--mlir-print-ir-before=iree-codegen-materialize-user-configs",
            "--mlir-print-local-scope",
            "--mlir-elide-elementsattrs-if-larger=8");

    private static final Pattern FUNCTION = Pattern.compile("\\s*+func\\.func @([\\w$]++)\\(.*");
    private static final int MAX_BODY = 16;

    private final Map<String, Contraction> byDispatch = new TreeMap<>();
    private final List<String> body = new ArrayList<>();
    private String dispatch = "";
    private String operation = "";

    @Override
    public synchronized void accept(String line) {
        Matcher function = FUNCTION.matcher(line);
        if (function.matches()) {
            dispatch = function.group(1);
        } else if (line.contains(" = linalg.") && line.endsWith("{")) {
            operation = line;
            body.clear();
        } else if (line.contains(" = linalg.")) {
            keep(line);
        } else if (line.contains("linalg.yield")) {
            keep(operation);
        } else if (body.size() < MAX_BODY) {
            body.add(line);
        }
    }

    synchronized Map<String, Contraction> byDispatch() {
        return new TreeMap<>(byDispatch);
    }

    private void keep(String line) {
        Contraction.parse(line, body).ifPresent(found -> byDispatch.putIfAbsent(dispatch, found));
    }
}
