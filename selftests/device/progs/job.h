/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DEVICE_JOB_H
#define DEVICE_JOB_H

#define JOB_MARKERS 200
#define JOB_PARTS   4 /* the first stage, its child, its thread, the second stage */
#define JOB_DEPTH   8 /* calls of mark() on the stack, at most */

#endif
