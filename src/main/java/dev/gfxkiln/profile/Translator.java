package dev.gfxkiln.profile;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.failure.Failure;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Rewrites flags and passes of any release for one compiler, and notes each change. */
final class Translator {
    private final FlagRules rules;
    private final CompilerOptions compiler;
    private final Notes notes;
    private final String release;

    Translator(FlagRules rules, CompilerOptions compiler, Notes notes) {
        this.rules = rules;
        this.compiler = compiler;
        this.notes = notes;
        this.release = "IREE " + compiler.version();
    }

    /** Empty when the flag is left out. */
    Optional<Argument> translate(Argument flag) {
        if (flag.name().equals(Pipeline.FLAG)) {
            return Optional.of(pipeline(flag));
        }
        Optional<Argument> known =
                compiler.choose(rules.spellings(flag.name())).map(flag::named).or(() -> replacement(flag));
        if (known.isPresent()) {
            if (known.get().value() == null
                    && compiler.valued().contains(known.get().name())) {
                // The compiler would take the next argument for its value.
                throw Failure.badInput(flag + " needs a value. Write it as " + flag + "=VALUE.");
            }
            if (!known.get().equals(flag)) {
                notes.note(flag + " is written " + known.get() + " in " + release + ".");
            }
        } else if (rules.listed(rules.optional(), flag.name())) {
            notes.warn(flag + " is left out: " + release + " has no such flag, and none that takes its place.");
        } else {
            throw Failure.badInput(
                    release + " has no " + flag + ". Leave it out, choose another toolchain, or put it in a layer or"
                            + " override with a `toolchain` condition.");
        }
        return known;
    }

    private Optional<Argument> replacement(Argument flag) {
        return rules.replacementsOf(flag.name()).stream()
                .filter(pair -> flag.switchValue().equals(pair.get(0).value())
                        || Objects.equals(flag.value(), pair.get(0).value()))
                .map(pair -> pair.get(1))
                .filter(other -> compiler.names().contains(other.name()))
                .findFirst();
    }

    private Argument pipeline(Argument flag) {
        Pipeline written = Pipeline.parse(requireNonNull(flag.value()));
        Pipeline translated = new Pipeline(
                written.steps().stream().flatMap(step -> step(step).stream()).toList());
        // The compiler minds white space around the outer brackets, and a flag must stay on one line.
        boolean asWritten = translated.equals(written) && flag.value().matches("builtin\\.module\\([ -~]*");
        return asWritten ? flag : new Argument(flag.name(), translated.toString());
    }

    private Optional<Pipeline.Step> step(Pipeline.Step step) {
        FlagRules.Pass written = rules.pass(step.pass()).orElseThrow();
        Optional<FlagRules.Pass> found = Optional.of(written)
                .filter(this::exists)
                .or(() -> Optional.ofNullable(written.sameAs())
                        .flatMap(rules::pass)
                        .filter(this::exists));
        if (found.isEmpty()) {
            notes.warn("The pass " + step.pass() + " is left out: " + release + " does not have it.");
            return Optional.empty();
        }
        FlagRules.Pass pass = found.get();
        if (!pass.equals(written)) {
            notes.note("The pass " + step.pass() + " is " + pass.name() + " in " + release + ".");
        }
        return Optional.of(new Pipeline.Step(pass.name(), step.options(), anchor(pass, step.anchor())));
    }

    private String anchor(FlagRules.Pass pass, String written) {
        boolean onModule = written.equals(Pipeline.MODULE);
        if (!onModule && applies(pass.onModule())) {
            notes.note("The pass " + pass.name() + " is moved out of " + written + "(...): in " + release
                    + " it runs on the module.");
            return Pipeline.MODULE;
        }
        if (onModule && applies(pass.onFunctions())) {
            notes.note("The pass " + pass.name() + " is moved into util.func(...): in " + release
                    + " it runs on functions.");
            return Pipeline.FUNCTIONS;
        }
        if (written.equals("func.func")) {
            notes.note("The pass " + pass.name()
                    + " is moved from func.func(...) into util.func(...): by then no func.func is left to run on.");
            return Pipeline.FUNCTIONS;
        }
        return written;
    }

    private boolean exists(FlagRules.Pass pass) {
        return pass.toolchains() == null || applies(pass.toolchains());
    }

    private boolean applies(@Nullable String range) {
        return range != null && Versions.within(compiler.version(), range);
    }
}
