# Short names for the common jobs. CMake does the building; `make help` lists them.

BUILD ?= build
PREFIX ?= /usr/local
SETUP ?= yes
# Acceptance checks and public checkpoints, which are kept outside the project.
SHARED ?= ../shared
# A compiler may take a gigabyte, so memory bounds the jobs as well as the cores.
JOBS ?= $(shell awk -v cores="$$(nproc)" '/^MemTotal/ { n = int($$2 / 1048576); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)

install_packages = $(if $(filter yes,$(SETUP)),scripts/setup.sh $(1),:)
configure = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(if $(WERROR),-DEBB_WERROR=$(WERROR)) $(CMAKE_FLAGS)
configure_kernel_tests = cmake -S tests/cpu -B $(1) -G Ninja --log-level=WARNING $(if $(WERROR),-DEBB_WERROR=$(WERROR))
run_tests = ctest --test-dir $(1) --parallel $(JOBS) --output-on-failure --no-tests=error
# The AVX-512 kernels are not instrumented: see cmake/BuildTime.cmake.
sanitized_kernels = $(if $(shell grep -m1 avx512f /proc/cpuinfo),EBB_ISA=avx2)

.PHONY: all jni demo test test-python test-jvm test-watch test-gpu test-mpi bench-mpi gpu-kit gpu-check test-jar soak-jvm test-wheel test-arm test-wide bench check-kernels zoo ecosystem suite lint format sanitize sanitize-threads fuzz build-sanitized install fixtures setup clean help
.NOTPARALLEL:

all: ## Build build/libmxnet.so and build/ebb
	@$(call install_packages,build)
	$(call configure,$(BUILD))
	cmake --build $(BUILD) -j $(JOBS) --target mxnet ebb

jni: ## Build the native library that the jar holds
	@$(call install_packages,build jvm)
	$(call configure,$(BUILD))
	cmake --build $(BUILD) -j $(JOBS) --target mxnet ebbnet_jni

demo: all ## Classify real images, and watch the memory come back
	@examples/demo/run.sh $(BUILD)/ebb

test: ## Build and run the tests
	@$(call install_packages,build test jvm)
	$(call configure,$(BUILD)) -DEBB_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS) --target all ebbnet_jni
	$(call run_tests,$(BUILD))
	scripts/test-python.sh $(BUILD) $(JOBS)
	scripts/test-jvm.sh $(BUILD)
	scripts/test-watch.sh $(BUILD)

test-watch: ## Run only the tests of ebb watch on real programs; REPEAT=20 repeats the innocent ones
	@$(call install_packages,build test jvm browser)
	$(call configure,$(BUILD)) -DEBB_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS) --target mxnet ebb watch_subjects
	scripts/test-watch.sh $(BUILD) --repeat $(or $(REPEAT),1)

test-gpu: ## Test the GPU device without a GPU; PARTS="opencl jvm cuda oclgrind" picks some
	@$(call install_packages,build test jvm gpu)
	$(call configure,$(BUILD)) -DEBB_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS) --target mxnet ebb ebbnet_jni gpu_test_programs
	scripts/test-gpu.sh $(BUILD) $(PARTS)

test-mpi: ## Train on two and four MPI ranks, from Python and the JVM; QUICK=yes leaves out four of the longest
	@$(call install_packages,build test jvm mpi)
	$(call configure,$(BUILD))
	cmake --build $(BUILD) -j $(JOBS) --target mxnet ebbnet_jni
	scripts/test-mpi.sh $(BUILD) $(if $(QUICK),-k 'not 4- and not (TCP and (memory_stays or killed))')

bench-mpi: all ## Measure the efficiency of two single-threaded ranks, and estimate it for more
	@$(call install_packages,test mpi)
	scripts/venv.sh test $(BUILD)/venv/test
	PYTHONPATH=python:tests/python/startup MXNET_LIBRARY_PATH=$(abspath $(BUILD))/libmxnet.so \
	  $(BUILD)/venv/test/bin/python bench/scaling.py

gpu-kit: ## Build what gpu-check runs, into build/gpu-kit
	@$(call install_packages,build test)
	$(call configure,$(BUILD)) -DEBB_TESTS=ON
	cmake --build $(BUILD) -j $(JOBS) --target mxnet ebb gpu_tests
	scripts/gpu-kit.sh $(BUILD) $(BUILD)/gpu-kit

gpu-check: ## Check the GPU device on an NVIDIA card. With build/gpu-kit there, it builds and downloads nothing
	@test -f $(BUILD)/gpu-kit/commit || $(MAKE) --no-print-directory gpu-kit
	scripts/gpu-check.sh $(BUILD)/gpu-kit

test-jvm: jni ## Run only the Java, Scala and DJL tests
	scripts/test-jvm.sh $(BUILD)

test-jar: jni ## Install the Java jar, and run a model on it from a project of its own
	scripts/test-jar.sh $(BUILD)

soak-jvm: jni ## Predict 10,000 times at random batch sizes from Scala; SIDE=224, SCENARIO=forget|threads|reload
	@scripts/soak-jvm.sh $(BUILD) $(or $(SCENARIO),resize) $(or $(SIDE),35) $(STEPS)

test-python: all ## Run only the tests that go through MXNet's Python front end
	@$(call install_packages,test)
	scripts/test-python.sh $(BUILD) $(JOBS)

test-wheel: all ## Make the wheel, install it on the newest Python, and train on it
	@$(call install_packages,mxnet)
	scripts/test-wheel.sh $(BUILD)

test-arm: ## Build the kernel tests for 64-bit ARM, and run them under qemu
	@$(call install_packages,arm)
	$(call configure_kernel_tests,$(BUILD)/arm) --toolchain $(CURDIR)/cmake/aarch64.cmake
	cmake --build $(BUILD)/arm -j $(JOBS)
	$(call run_tests,$(BUILD)/arm)

test-wide: ## Run the kernel tests with the 16-lane code too, built for AVX2 if the processor lacks AVX-512
	@grep -qw avx2 /proc/cpuinfo || { echo "This needs a processor with AVX2" >&2; exit 2; }
	@$(call install_packages,build test)
	$(call configure_kernel_tests,$(BUILD)/wide) -DEBB_WIDE_ON_AVX2=$(if $(shell grep -m1 avx512bw /proc/cpuinfo),OFF,ON)
	cmake --build $(BUILD)/wide -j $(JOBS)
	$(call run_tests,$(BUILD)/wide)

bench: all ## Compare speed and memory with MXNet and other runtimes; BENCH="--quick" or BENCH=--help
	@$(call install_packages,mxnet)
	cmake --build $(BUILD) -j $(JOBS) --target peaks small_operators
	python3 -m bench --build $(BUILD) $(BENCH)

check-kernels: all ## Take zoo training steps from 20 seeds, with each tuned kernel checked against the plain one
	@$(call install_packages,test)
	scripts/venv.sh test $(BUILD)/venv/test
	PYTHONPATH=python:tests/python/startup MXNET_LIBRARY_PATH=$(abspath $(BUILD))/libmxnet.so \
	  $(BUILD)/venv/test/bin/python tests/python/zoo_steps.py --seeds 20

zoo: all ## Compare the Gluon model zoo's training with Apache MXNet's; MODELS=... picks some
	@$(call install_packages,mxnet)
	scripts/venv.sh mxnet $(BUILD)/venv/mxnet
	$(BUILD)/venv/mxnet/bin/python tests/zoo/compare.py $(BUILD)/libmxnet.so $(MODELS)

ecosystem: all ## Compare GluonCV, GluonNLP and GluonTS with the same on Apache MXNet; PROGRAMS=... picks some
	@$(call install_packages,mxnet)
	scripts/venv.sh ecosystem $(BUILD)/venv/ecosystem
	$(BUILD)/venv/ecosystem/bin/python tests/ecosystem/against_mxnet.py $(BUILD)/libmxnet.so $(PROGRAMS)

suite: ## Run Apache MXNet's own tests, from CHECKOUT=its source at 1.9.1; FILES=all, or some of them, in place of the core
	@test -d "$(CHECKOUT)/tests/python" || { echo "Give CHECKOUT=a clone of apache/mxnet at the tag 1.9.1" >&2; exit 2; }
	@test -f $(SHARED)/checks/suite.py || { echo "Give SHARED=the folder that holds checks/suite.py" >&2; exit 2; }
	@$(MAKE) --no-print-directory all
	@$(call install_packages,mxnet)
	scripts/venv.sh suite $(BUILD)/venv/suite
	$(BUILD)/venv/suite/bin/python $(SHARED)/checks/suite.py $(BUILD)/libmxnet.so "$(CHECKOUT)" $(filter-out all,$(or $(FILES),core))

lint: ## Run the formatters in check mode, clang-tidy, ruff, mypy, Checkstyle and shellcheck
	@$(call install_packages,build test jvm lint)
	$(call configure,$(BUILD)) -DEBB_TESTS=ON
	scripts/lint.sh check $(BUILD) $(JOBS)

format: ## Format the C++, Python, Java and Scala in place
	@$(call install_packages,jvm lint)
	scripts/lint.sh format $(BUILD) $(JOBS)

sanitize: build-sanitized ## Run the C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer
	$(sanitized_kernels) UBSAN_OPTIONS=print_stacktrace=1 $(call run_tests,$(BUILD)/sanitize)

sanitize-threads: ## Run the tests of threads under ThreadSanitizer, which cannot follow those that fork
	@$(call install_packages,build test)
	$(call configure,$(BUILD)/threads) -DEBB_TESTS=ON -DEBB_SANITIZE=thread
	cmake --build $(BUILD)/threads -j $(JOBS) --target capi_tests
	$(sanitized_kernels) TSAN_OPTIONS=halt_on_error=1 setarch -R $(BUILD)/threads/tests/capi/capi_tests --gtest_filter='Threads*-*Fork*'

fuzz: ## Fuzz each parser for ten minutes under ASan and UBSan; SECONDS=60 PARSERS="csv npy" does less
	@$(call install_packages,build test fuzz)
	CC=clang-22 CXX=clang++-22 $(call configure,$(BUILD)/fuzz) -DEBB_TESTS=ON -DEBB_SANITIZE=address,undefined,fuzzer-no-link
	cmake --build $(BUILD)/fuzz -j $(JOBS) --target fuzzer
	scripts/fuzz.sh $(BUILD)/fuzz $(or $(SECONDS),600) $(JOBS) $(PARSERS)

build-sanitized:
	@$(call install_packages,build test)
	$(call configure,$(BUILD)/sanitize) -DEBB_TESTS=ON -DEBB_SANITIZE=address,undefined
	cmake --build $(BUILD)/sanitize -j $(JOBS)

install: ## Install the library, headers and ebb under PREFIX
	@$(MAKE) --no-print-directory all CMAKE_FLAGS='$(CMAKE_FLAGS) -DCMAKE_INSTALL_PREFIX="$(abspath $(PREFIX))"'
	cmake --install $(BUILD)

fixtures: ## Record the tests' fixtures again from Apache MXNet 1.9.1
	@$(call install_packages,mxnet)
	scripts/venv.sh mxnet $(BUILD)/venv/mxnet
	$(BUILD)/venv/mxnet/bin/python tests/ops/record.py $(FAMILIES)
	$(BUILD)/venv/mxnet/bin/python tests/io/record_files.py

setup: ## Install the missing system packages for building and testing
	@scripts/setup.sh build test

clean: ## Remove the build folder
	rm -rf $(BUILD)

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo "  Settings: BUILD=$(BUILD) PREFIX=$(PREFIX) JOBS=$(JOBS) WERROR=ON|OFF CMAKE_FLAGS=..."
	@echo "  SETUP=no leaves system packages alone."
