/*
 * The guest's end of the net/win-* cases, which guestbench.exe times.
 *
 *     suite peer listen|connect PORT TOKEN
 *
 * uses 127.0.0.1 only. It says PEER_READY on standard error, and starts each connection with the
 * token, so that Windows sends nothing to another program on that port. It then obeys one-byte
 * requests. When Windows closes a connection, it takes or makes the next.
 */
#pragma once

#define PEER_READY "peer: ready"
#define PEER_BLOCK_BYTES (128U << 10)
#define PEER_BLOCKS 128U

enum peer_request {
	PEER_ECHO = 'e',    /* sends the byte back */
	PEER_RECEIVE = 'r', /* reads all the blocks, and then sends the byte back */
	PEER_SEND = 's',    /* sends all the blocks */
	PEER_QUIT = 'q',
};

/* Takes the words after "peer". Returns the exit status. */
int peer_main(char **words);
