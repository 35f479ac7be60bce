package dev.gfxkiln.server.build;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.client.spec.OnnxExternalData;
import dev.gfxkiln.client.spec.Spec;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.profile.Profile;
import dev.gfxkiln.profile.SpecFlag;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.limit.HeapBudget;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.storage.ScratchFiles;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.MediaType;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.Operation;

/** Reads a spec and its files for a client that has no reader of its own, so that the formats' rules exist once. */
@Path("/api/v1/specs")
@Requires(Role.BUILD)
@Consumes(MediaType.APPLICATION_JSON)
public class SpecResource {
    private final Blobs blobs;

    SpecResource(Blobs blobs) {
        this.blobs = blobs;
    }

    @POST
    @Path("/read")
    @Operation(summary = "Turn an uploaded gfxkiln.yaml into JSON, or refuse it")
    public Spec read(Blob spec) throws IOException {
        return Documents.yaml(text(spec), spec.name(), Spec.class);
    }

    /** @param specs by their paths beside it, the names that its specs must have among a request's attachments */
    public record ProfileFile(String yaml, Map<String, String> specs) {}

    @POST
    @Path("/profile")
    @Operation(summary = "Read an uploaded profile file, and list the tuning specs that it names")
    public ProfileFile profile(Blob profile) throws IOException {
        String yaml = text(profile);
        return new ProfileFile(
                yaml,
                Profile.read(yaml, profile.name()).specs().stream()
                        .collect(Collectors.toMap(SpecFlag::path, SpecFlag::attachmentName, (first, again) -> first)));
    }

    @POST
    @Path("/external-data")
    @Operation(summary = "List the files in which an uploaded ONNX model keeps its tensors")
    public Set<String> externalData(Blob model) throws IOException {
        blobs.require(model);
        try (ScratchFiles.Copy copy = blobs.copy(model)) {
            return OnnxExternalData.of(copy.path(), model.name());
        }
    }

    private String text(Blob file) throws IOException {
        blobs.require(file);
        HeapBudget.reserve(16 * Math.min(file.size(), Documents.MAX_YAML_CHARACTERS));
        try (InputStream in = blobs.open(file.sha256(), 0)) {
            return Documents.text(in, file.name(), Documents.MAX_YAML_CHARACTERS);
        }
    }
}
