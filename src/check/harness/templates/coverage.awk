# Splits gcov's listing into one for each file, and reports on each function under test. Written by `focal harness`.
# It reads functions.txt, and then the listing twice: first to learn which files share a name.

FNR == 1 { pass++ }

pass == 1 {
    split($0, field, "\t")
    count++
    first[count] = field[1]; last[count] = field[2]; name[count] = field[3]; title[count] = field[4]; home[count] = field[5]
    is_tested[field[5]] = 1
    next
}

/^ *-: *0:Source:/ {
    file = $0
    sub(/^ *-: *0:Source:/, "", file)
    file = normal(file)
    base = file
    sub(/.*\//, "", base)
    if (pass == 2 && !(file in is_seen)) namesakes[base]++
    is_seen[file] = 1
    if (namesakes[base] > 1) { base = file; gsub(/\//, "#", base) }
    if (listing) close(listing)
    listing = "build/coverage/" base ".gcov"
}

pass == 2 || !listing { next }
{ print >> listing }
!(file in is_tested) { next }

/^function / { opened[++waiting] = $2; next }

/^branch / {
    branches[file, line] = max(branches[file, line], ++branch)
    if ($3 == "taken" && $4 != "0") is_taken[file, line, branch] = 1
    next
}

# A template's lines come again for each of its copies. What any of them reached counts.
/^ *[^ :]+: *[0-9]+:/ {
    split($0, field, ":")
    line = field[2] + 0
    branch = 0
    lines[file] = max(lines[file], line)
    if (field[1] !~ /-/) is_code[file, line] = 1
    if (field[1] ~ /[1-9]/) is_reached[file, line] = 1
    if ($0 ~ /^[^:]*:[^:]*:}/) is_closing[file, line] = 1
    for (; waiting; waiting--) {
        symbols[file, line] = symbols[file, line] " " opened[waiting] " "
        # A lambda or a local class is part of its function.
        if (opened[waiting] !~ /^_ZZ/) is_start[file, line] = 1
    }
}

function max(a, b) { return a + 0 > b + 0 ? a : b }

function normal(path) {
    while (sub(/\/\.?\//, "/", path) || sub(/^\.\//, "", path) || sub(/[^\/.][^\/]*\/\.\.\//, "", path)) continue
    return path
}

# The file may have been edited, so this takes the function of that name that is nearest to where it was.
function start_of(it,    file, line, best, distance, least) {
    file = home[it]
    for (line = 1; line <= lines[file]; line++) {
        if (!((file, line) in symbols)) continue
        distance = line < first[it] ? first[it] - line : line > last[it] ? line - last[it] : 0
        if (!index(symbols[file, line], " " name[it] " ") && !index(symbols[file, line], length(name[it]) name[it])) {
            if (distance || name[it] ~ /^[A-Za-z_0-9]+$/) continue
        }
        if (!best || distance < least) { best = line; least = distance }
    }
    return best
}

function report(it,    file, start, line, all, reached, ways, taken, missed, from, to, partly, branch, before) {
    file = home[it]
    if (!(start = start_of(it))) {
        printf "%s (%s): not compiled in, since no test calls it\n", title[it], file
        return
    }
    for (line = start; line <= lines[file] && (line == start || !((file, line) in is_start)); line++) {
        if ((file, line) in is_code) {
            all++
            if ((file, line) in is_reached) {
                reached++
                missed = missed span(from, to)
                from = 0
            } else {
                if (!from) from = line
                to = line
            }
        }
        before = ways - taken
        for (branch = 1; branch <= branches[file, line]; branch++) {
            ways++
            if ((file, line, branch) in is_taken) taken++
        }
        if (ways - taken > before && (file, line) in is_reached) partly = partly ", " line
        if ((file, line) in is_closing) break
    }
    missed = missed span(from, to)
    printf "%s (%s:%d): %d of %d lines, %d of %d branches\n", title[it], file, start, reached, all, taken, ways
    if (missed) print "  lines not reached: " substr(missed, 3)
    if (partly) print "  lines with a branch not taken: " substr(partly, 3)
}

function span(from, to) { return !from ? "" : from == to ? ", " from : ", " from "-" to }

END { for (it = 1; it <= count; it++) report(it) }
