package dev.gfxkiln.server.state;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.event.Event;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.event.Outbox;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.inject.Singleton;
import org.jspecify.annotations.Nullable;

/**
 * The only way that a target or a build changes state. Each change goes to the outbox, and is fired as a CDI event in
 * the same transaction.
 */
@Singleton
public class Transitions {
    private final Sql sql;
    private final Outbox outbox;
    private final BeanManager beans;

    Transitions(Sql sql, Outbox outbox, BeanManager beans) {
        this.sql = sql;
        this.outbox = outbox;
        this.beans = beans;
    }

    public void accepted(BuildEntity build) {
        announce(build, null);
    }

    public void queued(BuildEntity build, TargetEntity target) {
        announce(build, target, null);
    }

    public void move(BuildEntity build, BuildState state) {
        BuildState previous = build.state;
        if (previous != state) {
            build.state = state;
            announce(build, previous);
        }
    }

    public void move(BuildEntity build, TargetEntity target, TargetState state) {
        TargetState previous = target.state;
        if (previous != state) {
            target.state = state;
            target.since = sql.now();
            announce(build, target, previous);
        }
    }

    /** Moves a target to failed, rejected or revoked. */
    public void fail(
            BuildEntity build, TargetEntity target, TargetState state, Diagnosis diagnosis, @Nullable String worker) {
        target.diagnosis = diagnosis;
        move(build, target, state);
        if (build.trial) {
            return;
        }
        beans.getEvent()
                .fire(new TargetFailed(
                        target.id,
                        build.id,
                        build.name,
                        target.module,
                        target.chip,
                        target.toolchain,
                        worker,
                        diagnosis));
    }

    private void announce(BuildEntity build, @Nullable BuildState previous) {
        send(
                build,
                new Event.BuildChanged(
                        build.id, build.name, build.version, build.variant, build.state, previous, build.labels));
    }

    private void announce(BuildEntity build, TargetEntity target, @Nullable TargetState previous) {
        sql.update(
                "INSERT INTO target_change (target_id, state, at) VALUES (?, ?, ?)",
                target.id,
                target.state,
                target.since);
        send(
                build,
                new Event.TargetChanged(
                        build.id,
                        target.id,
                        build.name,
                        build.version,
                        target.module,
                        target.chip,
                        target.toolchain,
                        target.state,
                        previous,
                        target.level,
                        target.cached,
                        target.compiled == null ? null : target.vmfb().sha256(),
                        target.diagnosis));
    }

    private void send(BuildEntity build, Event event) {
        if (!build.trial) {
            outbox.add(build.id, event);
            beans.getEvent().fire(event);
        }
    }
}
