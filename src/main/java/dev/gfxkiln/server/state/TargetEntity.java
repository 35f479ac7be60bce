package dev.gfxkiln.server.state;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.build.SpeedChange;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.FlagSubject;
import dev.gfxkiln.server.database.JsonColumn;
import dev.gfxkiln.tensor.Arithmetic;
import io.quarkus.hibernate.orm.panache.PanacheEntityBase;
import jakarta.persistence.Basic;
import jakarta.persistence.Convert;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One module of a build on one chip with one toolchain. Change it only under its model's lock. */
@Entity
@Table(name = "target")
@org.hibernate.annotations.DynamicUpdate
@SuppressWarnings("NullAway.Init")
public class TargetEntity extends PanacheEntityBase {
    // The roles in which a target waits for tasks. They are stored.
    public static final String IMPORT = "import";
    public static final String COMPILE = "compile";
    public static final String REFERENCE = "reference";
    public static final String VALIDATE = "validate";

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    public long id;

    public String buildId;
    public long bundleId;
    public String module;

    /** As it was asked for, in lower case. The plan has its canonical spelling. */
    public String chip;

    public String deviceQueue;
    public String toolchain;

    @Convert(converter = PlanColumn.class)
    public CompilePlan plan;

    @Enumerated(EnumType.STRING)
    public TargetState state;

    @Enumerated(EnumType.STRING)
    public @Nullable Level level;

    public Instant since;
    public boolean cached;
    public boolean forced;

    /** It was held when its build was cancelled. It asks for no work, and still takes a verdict that others asked for. */
    public boolean stopped;

    public @Nullable String cacheMiss;

    /** Results are copied from their tasks, which may be run again for others. */
    @Convert(converter = ImportedColumn.class)
    public JobResult.@Nullable Imported imported;

    @Convert(converter = CompiledColumn.class)
    public JobResult.@Nullable Compiled compiled;

    public @Nullable Long compileMillis;

    @Enumerated(EnumType.STRING)
    public @Nullable Arithmetic arithmetic;

    /** Large, and not needed for a look at a build. */
    @Basic(fetch = FetchType.LAZY)
    @Convert(converter = ChecksColumn.class)
    public @Nullable List<PlannedCheck> checks;

    @Convert(converter = SpeedColumn.class)
    public @Nullable List<SpeedChange> speed;

    @Convert(converter = DiagnosisColumn.class)
    public @Nullable Diagnosis diagnosis;

    /** What the service that exported it had proved. */
    @Convert(converter = EvidenceColumn.class)
    public @Nullable List<Evidence> broughtEvidence;

    /** Its flags are in the plan too. */
    @Convert(converter = RepairColumn.class)
    public @Nullable Repair repair;

    /** The cause of the failure for which remedies are being tried. */
    public @Nullable String repairing;

    /** A repair may yet replace its vmfb, so its bundle is not served before the verdict. */
    public boolean onProbation;

    /** It has failed or been rejected, and changes to its request are being tried. */
    public boolean awaitsOffers;

    public static class EvidenceColumn extends JsonColumn<List<Evidence>> {}

    public static class RepairColumn extends JsonColumn<Repair> {}

    public static class PlanColumn extends JsonColumn<CompilePlan> {}

    public static class ImportedColumn extends JsonColumn<JobResult.Imported> {}

    public static class CompiledColumn extends JsonColumn<JobResult.Compiled> {}

    public static class ChecksColumn extends JsonColumn<List<PlannedCheck>> {}

    public static class SpeedColumn extends JsonColumn<List<SpeedChange>> {}

    public static class DiagnosisColumn extends JsonColumn<Diagnosis> {}

    public static TargetEntity require(long id) {
        return TargetEntity.<TargetEntity>findByIdOptional(id)
                .orElseThrow(() -> Failure.notFound("No target has the id " + id + "."));
    }

    /** It is held while its validation may still answer another build's miss, and has no level meanwhile. */
    public boolean withheld() {
        return state.servable() && level == null;
    }

    /** Its state as its bundle sees it. */
    public TargetState standing() {
        return withheld() ? TargetState.REJECTED : state;
    }

    public Blob vmfb() {
        return requireNonNull(compiled).vmfb();
    }

    public FlagSubject subject() {
        return new FlagSubject(ChipCatalog.standard().parse(plan.chip()), module, toolchain);
    }

    /** Its compile. The source is the imported MLIR once there is any. */
    public Job.Compile compileJob() {
        return Job.Compile.of(plan, imported == null ? plan.source() : imported.mlir());
    }

    public ModuleRequest moduleIn(BuildRequest request) {
        return request.modules().stream()
                .filter(candidate -> candidate.name().equals(module))
                .findFirst()
                .orElseThrow();
    }

    public Map<String, List<Blob>> weightsIn(BuildRequest request) {
        return BundleLayout.weights(moduleIn(request), imported == null ? Map.of() : imported.weights());
    }
}
