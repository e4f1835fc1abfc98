/* Sends text, runs and noise through zlib in each of its ways, and fails unless they come back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "zlib.h"

#define EXPECT(test) ((test) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #test), exit(1)))

enum { SIZE = 12000, ROOM = 2 * SIZE };
static Bytef plain[SIZE], packed[ROOM], back[ROOM];

static void fill(void) {
    static const char *const words[] = {"window ", "match ", "literal ", "distance\n", "block ", "tree ", "a "};
    unsigned state = 1, at = 0;
    while (at < SIZE) {
        const char *word = words[((state = state * 1103515245 + 12345) >> 16) % 7];
        if (at < 8000)
            while (*word) plain[at++] = *word++;
        else if (at < 10000)
            plain[at] = at / 300, at++;
        else
            plain[at++] = state >> 20;
    }
}

static void expect_plain(uLong size) { EXPECT(size == SIZE && !memcmp(plain, back, SIZE)); }

static uLong pack(z_stream *stream, uInt step, int flush) {
    int status = Z_OK;
    stream->next_in = plain, stream->next_out = packed;
    while (status != Z_STREAM_END) {
        uInt left = SIZE - (stream->next_in - plain);
        stream->avail_in = left < step ? left : step, stream->avail_out = step;
        EXPECT(stream->next_out + step <= packed + ROOM);
        status = deflate(stream, left <= step ? Z_FINISH : flush);
        EXPECT(status == Z_OK || status == Z_STREAM_END);
    }
    return stream->next_out - packed;
}

static void unpack(uLong size, int bits, uInt step) {
    z_stream stream = {0}, copy;
    int status = Z_OK;
    EXPECT(inflateInit2(&stream, bits) == Z_OK);
    stream.next_in = packed, stream.avail_in = size, stream.next_out = back;
    while (status != Z_STREAM_END) {
        stream.avail_out = step;
        status = inflate(&stream, Z_NO_FLUSH);
        if (status == Z_NEED_DICT) status = inflateSetDictionary(&stream, plain, 200);
        EXPECT(status == Z_OK || status == Z_STREAM_END);
    }
    expect_plain(stream.next_out - back);
    EXPECT(inflateCopy(&copy, &stream) == Z_OK && inflateReset(&copy) == Z_OK && inflateEnd(&copy) == Z_OK);
    EXPECT(inflateEnd(&stream) == Z_OK && inflateEnd(&stream) == Z_STREAM_ERROR);
}

static void streams(void) {
    static const struct { int level, bits, memory, strategy, step, flush; } ways[] = {
        {0, 15, 8, Z_DEFAULT_STRATEGY, 700, Z_NO_FLUSH}, {1, 9, 1, Z_DEFAULT_STRATEGY, 4000, Z_SYNC_FLUSH},
        {6, 31, 8, Z_DEFAULT_STRATEGY, 300, Z_NO_FLUSH}, {9, -10, 2, Z_FILTERED, 1000, Z_PARTIAL_FLUSH},
        {5, 12, 4, Z_RLE, 2500, Z_FULL_FLUSH},           {5, 15, 3, Z_HUFFMAN_ONLY, 5000, Z_BLOCK},
        {4, -15, 8, Z_FIXED, 900, Z_NO_FLUSH},
    };
    for (size_t at = 0; at < sizeof ways / sizeof *ways; at++) {
        z_stream stream = {0};
        EXPECT(deflateInit2(&stream, ways[at].level, Z_DEFLATED, ways[at].bits, ways[at].memory, ways[at].strategy) == Z_OK);
        EXPECT(deflateBound(&stream, SIZE) > SIZE);
        unpack(pack(&stream, ways[at].step, ways[at].flush), ways[at].bits, ways[at].step);
        EXPECT(deflateReset(&stream) == Z_OK && deflateEnd(&stream) == Z_OK);
    }
}

static void settings(void) {
    z_stream stream = {0}, copy;
    gz_header header = {.name = (Bytef *)"name", .comment = (Bytef *)"comment", .hcrc = 1};
    unsigned pending, length;
    int bits;
    EXPECT(deflateInit(&stream, 10) == Z_STREAM_ERROR && deflateReset(NULL) == Z_STREAM_ERROR);
    EXPECT(deflateInit(&stream, 2) == Z_OK && deflateSetHeader(&stream, &header) == Z_STREAM_ERROR);
    EXPECT(deflateSetDictionary(&stream, plain, 200) == Z_OK);
    EXPECT(deflateGetDictionary(&stream, back, &length) == Z_OK && length == 200);
    EXPECT(deflateParams(&stream, 7, Z_FILTERED) == Z_OK && deflateTune(&stream, 8, 16, 64, 128) == Z_OK);
    EXPECT(deflateCopy(&copy, &stream) == Z_OK && deflateEnd(&stream) == Z_OK);
    unpack(pack(&copy, 3000, Z_NO_FLUSH), 15, 3000);
    EXPECT(deflateEnd(&copy) == Z_OK);

    EXPECT(deflateInit2(&stream, 6, Z_DEFLATED, 31, 8, 0) == Z_OK && deflateSetHeader(&stream, &header) == Z_OK);
    unpack(pack(&stream, 6000, Z_NO_FLUSH), 47, 6000);
    EXPECT(deflateReset(&stream) == Z_OK && deflatePrime(&stream, 11, 0x5a5) == Z_OK);
    EXPECT(deflatePending(&stream, &pending, &bits) == Z_OK && 8 * pending + bits == 11);
    EXPECT(deflateEnd(&stream) == Z_OK);
}

static void damage(void) {
    z_stream stream = {0};
    uLong size = ROOM, got = ROOM;
    EXPECT(compress(packed, &size, plain, SIZE) == Z_OK && size <= compressBound(SIZE));
    EXPECT(uncompress(back, &got, packed, size) == Z_OK);
    expect_plain(got);
    EXPECT(uncompress(back, &got, packed, size / 2) == Z_DATA_ERROR);
    got = 10;
    EXPECT(uncompress(back, &got, packed, size) == Z_BUF_ERROR);

    EXPECT(deflateInit(&stream, 6) == Z_OK);
    size = pack(&stream, 4000, Z_FULL_FLUSH);
    EXPECT(deflateEnd(&stream) == Z_OK && inflateInit(&stream) == Z_OK);
    stream.next_in = packed + 40, stream.avail_in = size - 40, stream.next_out = back, stream.avail_out = ROOM;
    EXPECT(inflate(&stream, Z_NO_FLUSH) == Z_DATA_ERROR && inflateSync(&stream) == Z_OK);
    EXPECT(inflate(&stream, Z_FINISH) == Z_STREAM_END && !memcmp(back, plain + 4000, SIZE - 4000));
    EXPECT(inflateReset2(&stream, 7) == Z_STREAM_ERROR && inflateReset2(&stream, -15) == Z_OK);
    EXPECT(inflatePrime(&stream, 3, 5) == Z_OK && inflatePrime(&stream, 17, 0) == Z_STREAM_ERROR);
    EXPECT(inflatePrime(&stream, -1, 0) == Z_OK && inflateMark(&stream) < 0 && inflateEnd(&stream) == Z_OK);
}

static void sums(void) {
    EXPECT(crc32(0, (const Bytef *)"123456789", 9) == 0xcbf43926 && adler32(1, (const Bytef *)"a", 1) == 0x620062);
    for (uInt cut = 0; cut < SIZE; cut = 3 * cut + 1) {
        uInt rest = SIZE - cut;
        EXPECT(crc32_combine(crc32(0, plain, cut), crc32(0, plain + cut, rest), rest) == crc32(0, plain, SIZE));
        EXPECT(adler32_combine(adler32(1, plain, cut), adler32(1, plain + cut, rest), rest) == adler32(1, plain, SIZE));
    }
}

static void files(void) {
    char line[32];
    int error;
    gzFile file = gzopen("test.gz", "wb6");
    EXPECT(file && gzbuffer(file, 512) == 0 && gzputs(file, "first\n") == 6 && gzputc(file, 'x') == 'x');
    EXPECT(gzprintf(file, "%d\n", 42) == 3 && gzflush(file, Z_SYNC_FLUSH) == Z_OK && gzsetparams(file, 1, Z_RLE) == Z_OK);
    EXPECT(gzseek(file, 10, SEEK_CUR) == 20 && gzwrite(file, plain, SIZE) == SIZE && gzclose(file) == Z_OK);

    EXPECT((file = gzopen("test.gz", "rb")) && gzbuffer(file, 256) == 0 && !gzdirect(file) && gzbuffer(file, 64) == -1);
    EXPECT(gzgets(file, line, sizeof line) && !strcmp(line, "first\n") && gzgetc(file) == 'x' && gzungetc('y', file) == 'y');
    EXPECT(gzseek(file, 20, SEEK_SET) == 20 && gztell(file) == 20 && !gzeof(file));
    expect_plain(gzread(file, back, ROOM));
    EXPECT(gzeof(file) && gzoffset(file) > 0 && gzrewind(file) == 0 && gzfread(line, 2, 3, file) == 3);
    EXPECT(gzwrite(file, plain, 1) == 0 && gzclose(file) == Z_OK);

    EXPECT(truncate("test.gz", 900) == 0 && (file = gzopen("test.gz", "r")) && gzread(file, back, ROOM) < SIZE);
    EXPECT(*gzerror(file, &error) && error == Z_BUF_ERROR);
    gzclearerr(file);
    EXPECT(gzclose(file) == Z_OK && !gzopen("missing.gz", "r"));

    EXPECT((file = gzopen("test.gz", "wT")) && gzfwrite(plain, 100, SIZE / 100, file) == SIZE / 100 && gzclose(file) == Z_OK);
    EXPECT((file = gzopen("test.gz", "r")) && gzdirect(file));
    expect_plain(gzread(file, back, ROOM));
    EXPECT(gzclose(file) == Z_OK);
}

int main(void) {
    fill(), streams(), settings(), damage(), sums(), files();
    return 0;
}
