package dev.gfxkiln.server.storage;

/** What can keep a blob from collection. Its references are deleted with its row. */
public enum BlobOwner {
    BUILD("build_id"),
    BUNDLE("bundle_id"),
    TASK("task_id"),
    PROFILE("profile"),
    COMPARISON("comparison_id"),
    TOOLCHAIN("toolchain");

    /** Its foreign key in {@code blob_reference}. */
    final String column;

    BlobOwner(String column) {
        this.column = column;
    }
}
