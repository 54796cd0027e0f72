"""The faults that a check can name."""

# Each fault has its likely cause and its fix.
FAULTS = {
    "fails": ("The step fails even in the plainest run.", "Run it without `check`, which says more."),
    "hash-order": (
        "The result depends on the hash seed, through hash() or the order of a set.",
        "Sort a set before printing it, and use zlib.crc32 or hashlib in place of hash().",
    ),
    "random": (
        "The result differs from run to run, as with unseeded random numbers or the clock.",
        "Derive random choices from the record itself, and pass the time in with -D.",
    ),
    "locale": (
        "The result depends on the locale's encoding or collation, and a node may have the C locale.",
        "Name the encoding when reading and printing, or set LC_ALL for the job.",
    ),
    "variable": (
        "The result depends on the caller's environment variable {detail}, which a cluster does not pass on.",
        "Pass it with `env` in job.toml, -D or -cmdenv.",
    ),
    "first-value": (
        "The reducer depends on the order of a key's values, for instance by taking the first or the last.",
        "Choose by comparing the values, or order them with a secondary sort (`partition` and `sort`).",
    ),
    "join-order": (
        "The reducer depends on the order of a key's values, as a join does that expects one side first.",
        "Hold the rows until the key ends, or put that side first with a secondary sort (`partition` and `sort`).",
    ),
    "header": (
        "The mapper takes the first line it reads for a header, but each split starts a mapper of its own.",
        "Recognise the header by its content, not by its place, or write `split = false` in job.toml.",
    ),
    "mapper-state": (
        "The mapper keeps totals or other state across lines, but each split has a mapper of its own.",
        "Print partial results under one key, and add them up in a reducer.",
    ),
    "empty-split": (
        "The mapper misbehaves on a split that is empty or has nothing for it, as grep does when it finds no match.",
        "Print nothing and exit with 0 when there is nothing to print.",
    ),
    "global-result": (
        "The reducer needs to see all keys, as a global top-N or total does, but each reducer sees only its own.",
        "Use one reducer for this step (`reducers = 1` or -numReduceTasks 1), after a step that does the bulk.",
    ),
    "last-key": (
        "The reducer forgets its last key, so each reducer loses one.",
        "Print the pending result once more after the loop.",
    ),
    "empty-reducer": (
        "The reducer crashes on no input, and Hadoop starts it even when no key is its own.",
        "Print the pending result only if a line was read.",
    ),
    "split-group": (
        "The partition uses more of the key than the reducer groups by, so a group is split among reducers.",
        'Partition by the grouping fields alone: partition = "-k1,1", or KeyFieldBasedPartitioner.',
    ),
    "not-per-key": (
        "The step declares `per_key`, but its reducer carries something from one group to the next, as a total, a "
        "header or a sort of its own does.",
        "Take `per_key` out, or print each group's result from that group alone.",
    ),
    "combiner-keys": (
        "The combiner changes keys or their order, and Hadoop neither sorts nor partitions them again.",
        "Print the keys that were read, in their order, and change them in the mapper or the reducer.",
    ),
    "needs-combiner": (
        "The reducer needs the combiner to have run, but Hadoop may skip it.",
        "Have the mapper print what the combiner prints, so that the reducer reads one format.",
    ),
    "combiner-result": (
        "The combiner changes the result, as a mean or a count of lines does when it is combined again.",
        "Combine only what adds up: carry a sum and a count, and divide in the reducer.",
    ),
}
