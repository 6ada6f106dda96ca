/* The smallest checkpoint: one ReLU, and a parameter file that holds no arrays. */
#pragma once

static const char graph[] =
    "{\"nodes\": [{\"op\": \"null\", \"name\": \"data\", \"inputs\": []},"
    " {\"op\": \"relu\", \"name\": \"relu\", \"inputs\": [[0, 0, 0]]}],"
    " \"arg_nodes\": [0], \"heads\": [[1, 0, 0]]}";
static const char params[32] = {0x12, 0x01};
