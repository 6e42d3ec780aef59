/* For LD_PRELOAD: SG_IO on a memfd goes to the Unix socket $SG_SHIM. No SG_IO reaches the kernel. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/hdreg.h>
#include <scsi/sg.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* sata_shim.py has the same layouts. Each is followed by its data. */
struct request { uint32_t cdb_length, sent, wanted; uint8_t cdb[16]; };
struct answer { uint32_t error, status, host_status, residual, sense_length, moved; uint8_t sense[64]; };

enum { DRIVER_SENSE = 8 };

static int fail(int error) { errno = error; return -1; }

static int move(int link, void *data, size_t length, int out) {
    for (char *at = data; length;) {
        ssize_t done = out ? send(link, at, length, MSG_NOSIGNAL) : recv(link, at, length, 0);
        if (done > 0) { at += done; length -= done; }
        else if (!done || errno != EINTR) return 0;
    }
    return 1;
}

static int sg_io(sg_io_hdr_t *io) {
    const char *path = getenv("SG_SHIM");
    struct sockaddr_un address = {AF_UNIX, ""};
    struct request request = {.cdb_length = io->cmd_len};
    struct answer answer;
    if (!path || io->interface_id != 'S' || io->cmd_len > sizeof request.cdb || io->iovec_count)
        return fail(EINVAL);
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    memcpy(request.cdb, io->cmdp, io->cmd_len);
    if (io->dxfer_direction == SG_DXFER_TO_DEV) request.sent = io->dxfer_len;
    if (io->dxfer_direction == SG_DXFER_FROM_DEV) request.wanted = io->dxfer_len;

    int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int answered = !connect(link, (struct sockaddr *)&address, sizeof address)
        && move(link, &request, sizeof request, 1) && move(link, io->dxferp, request.sent, 1)
        && move(link, &answer, sizeof answer, 0)
        && answer.moved <= request.wanted && move(link, io->dxferp, answer.moved, 0);
    close(link);
    if (!answered || answer.error) return fail(answered ? (int)answer.error : EPIPE);

    io->status = answer.status;
    io->masked_status = answer.status >> 1;
    io->host_status = answer.host_status;
    io->driver_status = answer.sense_length ? DRIVER_SENSE : 0;
    io->resid = answer.residual;
    io->sb_len_wr = answer.sense_length < io->mx_sb_len ? answer.sense_length : io->mx_sb_len;
    memcpy(io->sbp, answer.sense, io->sb_len_wr);
    io->info = io->status || io->host_status || io->driver_status ? SG_INFO_CHECK : SG_INFO_OK;
    io->msg_status = io->duration = 0;
    return 0;
}

int ioctl(int descriptor, unsigned long number, ...) {
    va_list rest;
    va_start(rest, number);
    void *argument = va_arg(rest, void *);
    va_end(rest);

    struct stat file;
    if (fstat(descriptor, &file)) return -1;
    if (S_ISREG(file.st_mode) && !file.st_nlink && fcntl(descriptor, F_GET_SEALS) >= 0) {
        if (number == SG_IO) return sg_io(argument);
        /* Before a TRIM or a download, hdparm wants to know that this is a whole disk. */
        if (number == HDIO_GETGEO) { *(struct hd_geometry *)argument = (struct hd_geometry){255, 63, 1, 0}; return 0; }
        if (number == BLKGETSIZE64) { *(uint64_t *)argument = file.st_size; return 0; }
    }
    if (number == SG_IO || S_ISBLK(file.st_mode)) return fail(ENOTTY);
    return syscall(SYS_ioctl, descriptor, number, argument);
}
