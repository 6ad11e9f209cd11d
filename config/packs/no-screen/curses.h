/* Stands in for curses when cscope is built: indexes and line-mode queries never reach it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline int no_screen(void)
{
	fputs("cscope: built without the full-screen interface; use -b, -L or -l\n", stderr);
	exit(EXIT_FAILURE);
}

#define TRUE 1
#define COLS 80
#define LINES 24
#define KEY_BREAK 0401
#define KEY_LEFT 0404
#define KEY_RIGHT 0405
#define KEY_BACKSPACE 0407
#define KEY_ENTER 0527

#define addch(...) no_screen()
#define addstr(...) no_screen()
#define clear(...) no_screen()
#define clearok(...) no_screen()
#define clrtoeol(...) no_screen()
#define delch(...) no_screen()
#define endwin(...) no_screen()
#define erase(...) no_screen()
#define erasechar(...) no_screen()
#define getch(...) no_screen()
#define inch(...) no_screen()
#define initscr(...) no_screen()
#define insch(...) no_screen()
#define keypad(...) no_screen()
#define killchar(...) no_screen()
#define move(...) no_screen()
#define noecho(...) no_screen()
#define nonl(...) no_screen()
#define printw(...) no_screen()
#define raw(...) no_screen()
#define redrawwin(...) no_screen()
#define refresh(...) no_screen()
#define standend(...) no_screen()
#define standout(...) no_screen()
#define wrefresh(...) no_screen()
