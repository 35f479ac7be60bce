package dev.gfxkiln.server.build;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.List;

/** Leaves out of a build all that the compiler said, for a token that may not see the sources which it quotes. */
public final class ReaderView {
    private ReaderView() {}

    public static Build of(Build build, Token token) {
        if (token.allows(Role.BUILD)) {
            return build;
        }
        return new Build(
                build.id(),
                build.name(),
                build.version(),
                build.variant(),
                build.state(),
                build.trial(),
                build.export(),
                build.accept(),
                build.tag(),
                build.tagMoved(),
                build.tagOutcome(),
                build.labels(),
                build.submittedBy(),
                build.created(),
                build.revision(),
                build.targets().stream().map(ReaderView::of).toList());
    }

    private static Target of(Target target) {
        Diagnosis diagnosis = target.diagnosis();
        return new Target(
                target.id(),
                target.module(),
                target.chip(),
                target.toolchain(),
                target.flags(),
                target.origins(),
                target.state(),
                target.level(),
                target.reference(),
                target.cached(),
                target.sha256(),
                target.size(),
                diagnosis == null ? null : of(diagnosis, target.state()),
                target.repair(),
                target.offers(),
                target.waitingFor(),
                target.cacheMiss(),
                target.notes(),
                List.of(),
                // A served bundle's evidence is in its signed statement.
                target.state().servable() ? target.evidence() : List.of(),
                target.speed(),
                target.compileMillis(),
                target.bundleId(),
                target.since());
    }

    /** A rejection or a revocation keeps its summary, which is about numbers and is the reason that resolve gives. */
    private static Diagnosis of(Diagnosis diagnosis, TargetState state) {
        boolean judged = state == TargetState.REJECTED || state == TargetState.REVOKED;
        return new Diagnosis(
                diagnosis.cause(),
                diagnosis.owner(),
                judged ? diagnosis.summary() : "The cause is " + diagnosis.cause() + ".",
                "The details can quote the model's source, so they need a token with the role build.",
                diagnosis.retryElsewhere(),
                List.of(),
                null,
                null,
                diagnosis.signature());
    }
}
