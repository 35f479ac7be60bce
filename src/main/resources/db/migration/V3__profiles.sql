-- The profiles that admins put through the API. Attachments are a JSON list of blobs.
CREATE TABLE profile (
    name text PRIMARY KEY,
    yaml text NOT NULL,
    attachments text NOT NULL
);

-- What came of compiling for a chip with a toolchain that the shipped data does not cover.
CREATE TABLE chip_probe (
    toolchain_digest text NOT NULL,
    chip text NOT NULL,
    -- Empty when the toolchain builds the chip.
    refusal text NOT NULL,
    PRIMARY KEY (toolchain_digest, chip)
);
