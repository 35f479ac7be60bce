package dev.gfxkiln.server.state;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.JsonColumn;
import io.quarkus.hibernate.orm.panache.PanacheEntityBase;
import jakarta.persistence.Basic;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A build. Change it only under its model's lock. */
@Entity
@Table(name = "build")
@org.hibernate.annotations.DynamicUpdate
@SuppressWarnings("NullAway.Init")
public class BuildEntity extends PanacheEntityBase {
    @Id
    public String id;

    /** Orders builds in listings. */
    @org.hibernate.annotations.Generated
    @Column(insertable = false, updatable = false)
    public long number;

    public String name;
    public String version;
    public String variant;

    @Enumerated(EnumType.STRING)
    public BuildState state;

    @Enumerated(EnumType.STRING)
    public Level accept;

    /** It serves nothing, moves no tag and sends no event. */
    public boolean trial;

    /** The export that its modules came from. */
    public @Nullable Long exportId;

    public @Nullable String tag;
    public boolean tagMoved;

    @Convert(converter = LabelsColumn.class)
    public Map<String, String> labels;

    public String submittedBy;
    public @Nullable String requestId;
    /** Up to 4 MiB, so it is read only by those who use it. */
    @Basic(fetch = FetchType.LAZY)
    @Convert(converter = RequestColumn.class)
    public BuildRequest request;

    public Instant created;
    public long revision;

    public static class LabelsColumn extends JsonColumn<Map<String, String>> {}

    public static class RequestColumn extends JsonColumn<BuildRequest> {}

    public static BuildEntity require(String id) {
        return BuildEntity.<BuildEntity>findByIdOptional(id)
                .orElseThrow(() ->
                        Failure.notFound("No build has the id '" + id + "'. `gfxkiln list` shows the recent ones."));
    }

    /** The notification that follows each change of a build. */
    public static String topic(String id) {
        return "build:" + id;
    }

    public List<TargetEntity> targets() {
        return TargetEntity.list("buildId = ?1 order by id", id);
    }
}
