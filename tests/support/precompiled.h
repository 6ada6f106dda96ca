// What nearly every test parses. See cmake/BuildTime.cmake.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "../../cmake/precompiled.h"
