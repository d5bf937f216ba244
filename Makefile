# One non-recursive Makefile. `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=
JOLT ?= build/jolt
LUALS ?= $(firstword $(wildcard build/luals/bin/lua-language-server) lua-language-server)

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wdouble-promotion \
            -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef -Wformat=2 -Wno-psabi

# Equal bits on every build need these, so they come after the user's CFLAGS. gcc's straight-line
# vectoriser fuses multiplies and adds even when contraction is off. On ARM, xxHash 0.8.1
# would read through a packed union, which lets gcc drop the stores that it should have hashed.
DETERMINISM := -fno-fast-math -ffp-contract=off -fno-tree-slp-vectorize -fno-math-errno \
               -DXXH_FORCE_MEMORY_ACCESS=0

# Where Debian has Lua 5.4. Elsewhere, try LUA_CFLAGS= LUA_LIBS=-llua.
LUA_CFLAGS ?= -isystem /usr/include/lua5.4
LUA_LIBS ?= -llua5.4

LANGUAGE := -std=gnu17 -D_GNU_SOURCE -DXXH_INLINE_ALL -I. $(LUA_CFLAGS)
ALL_CFLAGS = $(LANGUAGE) -pthread -fPIC -fvisibility=hidden $(WARNINGS) \
             $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(DETERMINISM)
ALL_CFLAGS += $(if $(findstring address,$(SANITIZE)),-D__SANITIZE_ADDRESS__) # as gcc does
LINK = $(CC) -pthread $(SANITIZE) $(LDFLAGS)

# A step shows as one short line; V=1 shows its command.
STEP = @mkdir -p $(@D) && $(if $(V),set -x,echo '  $@') &&

.PHONY: all products help deps demo test race kills bench jolt lint tidy lint-lua lint-python luals format clean
.SECONDARY:
.DELETE_ON_ERROR:

all: ## build the daemon, physctl, the libraries and the examples

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 18
	@echo 'Settings: BUILD=DIR CC=clang CFLAGS=... SANITIZE=-fsanitize=address JOLT=DIR V=1'

deps: ## install the Debian packages that are missing, or list them on another system
	@tools/install-packages gcc libc6-dev liburing-dev libcjson-dev libxxhash-dev libcriterion-dev libode-dev \
	    liblua5.4-dev libncurses-dev libcivetweb-dev libassimp-dev tmux lowdown \
	    $$(command -v npm >/dev/null || echo npm)

# In `make -j deps test`, nothing is compiled before the packages are there.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

# ---- Sources, by layer ---------------------------------------------------------------------------

sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))

# A kernel is compiled once for each instruction set, and the program picks one at start.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
ISAS := generic $(if $(findstring x86_64,$(MACHINE)),avx2)
ISA_FLAGS_generic := -DISA=generic
ISA_FLAGS_avx2 := -DISA=avx2 -mavx2 -mfma
# gcc would copy structs of lanes in halves, which stalls the next load, clear them by `rep stos`,
# and leave long chains of arithmetic one after another that could overlap.
GCC_LANES := -mmove-max=256 -mstore-max=256 -mstringop-strategy=unrolled_loop \
             -fschedule-insns -fsched-pressure
GCC_LANES := $(shell $(CC) $(GCC_LANES) -E - </dev/null >/dev/null 2>&1 && echo $(GCC_LANES))
KERNELS := $(sort $(shell find client server -path '*/kernels/*.c'))

# The objects of these folders, and of all within them.
layer = $(call objects,$(shell find $(1) -type d ! -name kernels)) \
        $(foreach isa,$(ISAS),$(patsubst %.c,$(BUILD)/obj/%.$(isa).o,$(filter $(1:=/%),$(KERNELS))))

PROTO := $(call objects,proto proto/base proto/codec)
JSON := $(call layer,proto/formats)
SHM := $(call layer,shm)
CLIENT := $(call layer,client)
COLLIDE := $(call layer,server/base server/collide)
WORLD := $(COLLIDE) $(call layer,$(addprefix server/,state dynamics orders features participant laws world)) \
         $(addprefix $(BUILD)/obj/proto/formats/,document.o parser.o words.o)
JOURNAL := $(call layer,server/runtime server/journal)
SERVICE := $(call objects,server/service) $(JOURNAL)

$(BUILD)/obj/%.o: %.c | $(AFTER_DEPS)
	$(STEP) $(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# A sanitizer takes minutes to compile a generic kernel, and has seen its source in the wide one.
$(BUILD)/obj/%.generic.o: override SANITIZE := $(if $(filter-out generic,$(ISAS)),,$(SANITIZE))
$(BUILD)/obj/%.generic.o: %.c | $(AFTER_DEPS)
	$(STEP) $(CC) $(ALL_CFLAGS) $(ISA_FLAGS_generic) -MMD -MP -c $< -o $@

# So do checks of its pointer sums, which keep its lanes out of registers. Accesses are still checked.
$(BUILD)/obj/%.avx2.o: override SANITIZE := $(if $(SANITIZE),$(SANITIZE) -fno-sanitize=pointer-overflow)
$(BUILD)/obj/%.avx2.o: %.c | $(AFTER_DEPS)
	$(STEP) $(CC) $(ALL_CFLAGS) $(ISA_FLAGS_avx2) $(GCC_LANES) -MMD -MP -c $< -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# ---- Libraries and programs ----------------------------------------------------------------------

CLIENT_LIBRARY := $(CLIENT) $(JSON) $(SHM) $(PROTO)
EMBED_LIBRARY := $(call objects,server/embed) $(SERVICE) $(WORLD) \
                 $(filter-out %/not_embedded.o,$(CLIENT_LIBRARY))
EXAMPLES := $(patsubst tools/examples/%.c,$(BUILD)/%,$(call sources,tools/examples))
EXAMPLE_PARTS := $(call objects,tools/examples/parts)

products: $(addprefix $(BUILD)/,physd physctl libphysd.a libphysd.so libphysd-embed.a libphysd-embed.so)
all: products $(EXAMPLES) $(BUILD)/arena $(BUILD)/shooting_range_embedded $(BUILD)/buoyancy.so

$(BUILD)/libphysd.a $(BUILD)/libphysd.so: $(CLIENT_LIBRARY)
$(BUILD)/libphysd-embed.a $(BUILD)/libphysd-embed.so: $(EMBED_LIBRARY)
$(BUILD)/libphysd-embed.so: LIBS := -lm

$(BUILD)/%.a:
	$(STEP) $(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.so:
	$(STEP) $(LINK) -shared $^ -o $@

$(BUILD)/libphysd.map: tools/interface/version_script.awk proto/version.h tools/interface/promised.txt
	$(STEP) awk -f $^ >$@

# The interface only grows, so the soname stays.
$(BUILD)/libphysd.so $(BUILD)/libphysd-embed.so: $(BUILD)/libphysd.map
	$(STEP) $(LINK) -shared -Wl,-soname,$(@F).0 -Wl,--version-script=$< $(filter %.o,$^) $(LIBS) \
	    -o $@ && ln -sf $(@F) $@.0

$(BUILD)/physd: $(call objects,server/daemon) $(SERVICE) $(WORLD) $(JSON) $(SHM) $(PROTO)
	$(STEP) $(LINK) $^ -luring -lm -o $@

$(BUILD)/physctl: $(call objects,tools/physctl $(addprefix tools/physctl/,conform diff import load schema top view watch)) \
                  $(JSON) $(EMBED_LIBRARY)
	$(STEP) $(LINK) $^ $(LUA_LIBS) -lncursesw -lcivetweb -lassimp -lcjson -lm -o $@

$(BUILD)/crosscheck: $(call objects,tools/crosscheck) $(filter-out %/plugins.o,$(JOURNAL)) \
                     $(WORLD) $(SHM) $(PROTO)
	$(STEP) $(LINK) $^ -lm -o $@

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/tools/examples/%.o $(EXAMPLE_PARTS) $(BUILD)/libphysd.a
	$(STEP) $(LINK) $^ -lm -o $@

$(BUILD)/arena: $(call objects,tools/examples/arena) $(EXAMPLE_PARTS) $(BUILD)/libphysd-embed.a
	$(STEP) $(LINK) $^ -lm -o $@

# The same game in the other two places. Only what it is linked with differs.
SHOOTING_RANGE := $(BUILD)/obj/tools/examples/shooting_range.o
ODE_HOST := $(call objects,tools/examples/ode)

$(BUILD)/shooting_range_embedded: $(SHOOTING_RANGE) $(BUILD)/libphysd-embed.a
	$(STEP) $(LINK) $^ -lm -o $@

$(BUILD)/shooting_range_ode: $(SHOOTING_RANGE) $(ODE_HOST) $(BUILD)/libphysd.a
	$(STEP) $(LINK) $^ -lode -lm -o $@

# Plug-ins: the example, and those that the tests load.
$(BUILD)/buoyancy.so: $(BUILD)/obj/tools/examples/laws/buoyancy.o
TEST_PLUGINS := $(addprefix $(BUILD)/,crash.so flawed.so future.so stack.so)
$(TEST_PLUGINS): $(BUILD)/%.so: $(BUILD)/obj/tests/laws/plugins/%.o
	$(STEP) $(LINK) -shared $^ -o $@
$(BUILD)/obj/tools/examples/laws/%.o: LANGUAGE += -iquote proto
$(BUILD)/tidied/tools/examples/laws/%: TIDY_FLAGS += -iquote proto

demo: all ## run the example game beside a daemon
	$(BUILD)/physd --name demo -- $(BUILD)/shooting_range

# ---- Tests ---------------------------------------------------------------------------------------

# Each folder of tests is one Criterion program. Criterion cannot run under ThreadSanitizer, so each
# file of tests/race is a plain program.
SUITES := $(patsubst %/,$(BUILD)/%,$(filter-out tests/fuzz/ tests/race/ tests/support/,$(wildcard tests/*/)))
RACES := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/race))
SUPPORT := $(call objects,tests/support)

# Without these, Criterion passes a test in which a sanitizer found something.
export ASAN_OPTIONS ?= abort_on_error=1
export UBSAN_OPTIONS ?= halt_on_error=1:abort_on_error=1:print_stacktrace=1
# When tests with unlike time-outs overlap, Criterion leaks, and the sanitizer fails the run for it.
ifdef SANITIZE
export CRITERION_JOBS ?= 1
endif

# Runs every program, also after one has failed. Those that run one test at a time run side by side.
AT_ONCE := $(if $(SANITIZE),$(shell expr $$(nproc) + 1),1)
run_all = @printf '%s\n' $(1) | xargs -n 1 -P $(AT_ONCE) sh -c \
              'echo $$0 >$$0.log; $$0 >>$$0.log 2>&1 || { cat $$0.log; echo "Failed: $$0"; exit 1; }; \
               cat $$0.log' && echo 'All passed.'

# The longest starts first.
test: all $(SUITES) $(RACES) ## build and run all tests
	$(call run_all,$(filter %/world,$(SUITES)) $(filter-out %/world,$(SUITES)) $(RACES))

race: $(RACES) ## only the race tests, for SANITIZE=-fsanitize=thread
	$(call run_all,$(RACES))

kills: $(BUILD)/tests/journal ## kill a journaling daemon 100 times, and check each recovery
	PHYSD_TEST_KILLS=100 $< --filter 'crashes/kills*' --verbose

.PHONY: soak
soak: $(BUILD)/tests/limits ## churn a daemon for ten minutes, and check that its memory is flat
	PHYSD_TEST_SOAK_SECONDS=600 $< --filter 'soak/*'

.PHONY: test-import
test-import: $(BUILD)/physctl ## import assimp's test models, a level from Blender and a million triangles
	@tools/install-packages assimp-testmodels assimp-utils blender python3-numpy
	/usr/bin/python3 tests/import/art/check.py $<

$(BUILD)/tests/collide: $(COLLIDE) $(PROTO)
$(BUILD)/tests/world: $(BUILD)/obj/tests/support/holdings.o $(WORLD) $(PROTO)
$(BUILD)/tests/laws: $(BUILD)/obj/tests/world/rig.o $(WORLD) $(JSON) $(PROTO)
$(BUILD)/tests/vehicles: $(BUILD)/obj/tests/world/rig.o $(WORLD) $(PROTO)
$(BUILD)/tests/past: $(addprefix $(BUILD)/obj/tests/,world/rig.o world/crowd.o world/story.o vehicles/garage.o)
$(BUILD)/tests/past: $(WORLD) $(PROTO)
$(BUILD)/tests/proto: $(JSON) $(PROTO)
$(BUILD)/tests/shm: $(SHM) $(PROTO)
$(addprefix $(BUILD)/tests/,contract daemon tools): $(SUPPORT) $(EMBED_LIBRARY) | $(BUILD)/physd
$(BUILD)/tests/contract: $(filter-out %/offer.o,$(ODE_HOST)) | $(BUILD)/shooting_range
$(BUILD)/tests/contract: | $(BUILD)/shooting_range_embedded $(BUILD)/shooting_range_ode
$(BUILD)/tests/contract: private HOST_LIBS := -lode
$(BUILD)/tests/daemon: $(BUILD)/obj/server/daemon/access.o | $(BUILD)/physctl
$(BUILD)/tests/journal: $(SUPPORT) $(BUILD)/obj/tests/tools/run.o $(EMBED_LIBRARY) | \
                        $(BUILD)/physd $(BUILD)/physctl $(BUILD)/rollback $(TEST_PLUGINS)
$(BUILD)/tests/import: $(SUPPORT) $(BUILD)/obj/tests/tools/run.o $(EMBED_LIBRARY) | $(BUILD)/physctl
$(BUILD)/tests/scenes: $(addprefix $(BUILD)/obj/tools/bench/,brute_force.o common.o match.o ours.o parts.o people.o scenes.o)
$(BUILD)/tests/scenes: $(EXAMPLE_PARTS) $(SUPPORT) $(JSON) $(BUILD)/libphysd-embed.a
$(BUILD)/tests/streaming: $(SUPPORT) $(addprefix $(BUILD)/obj/tests/,contract/relay.o tools/run.o)
$(BUILD)/tests/streaming: $(EMBED_LIBRARY) | $(BUILD)/physd $(BUILD)/physctl
$(BUILD)/tests/traffic: $(BUILD)/obj/tests/scenes/showcase.o $(BUILD)/obj/tests/tools/run.o
$(BUILD)/tests/traffic: $(SUPPORT) $(JSON) $(EMBED_LIBRARY) | $(BUILD)/physd $(BUILD)/physctl
$(BUILD)/tests/traffic: | $(BUILD)/junction $(BUILD)/city
$(BUILD)/tests/tools: $(addprefix $(BUILD)/obj/tools/physctl/,diff/compare.o histogram.o) $(JSON)
$(BUILD)/tests/tools: $(addprefix $(BUILD)/obj/tests/,laws/law_rig.o world/rig.o world/crowd.o world/story.o)
$(BUILD)/tests/tools: | $(BUILD)/physctl $(EXAMPLES) $(BUILD)/arena
$(BUILD)/tests/contract $(BUILD)/tests/tools: | $(TEST_PLUGINS) $(BUILD)/libphysd.so

# tests/limits/trap.c stands between the code and these calls, to count them and to make them fail.
TRAPPED := malloc calloc realloc free mmap munmap pthread_create fopen opendir open_memstream \
           qsort pwrite fdatasync fsync ftruncate openat linkat renameat
$(BUILD)/tests/limits: private HOST_LIBS := $(TRAPPED:%=-Wl,--wrap=%)
$(BUILD)/tests/limits: $(addprefix $(BUILD)/obj/tools/physctl/,export.o connection.o)
$(BUILD)/tests/limits: $(SUPPORT) $(BUILD)/obj/tests/tools/run.o $(JSON) $(EMBED_LIBRARY) | \
                       $(BUILD)/physd $(BUILD)/physctl

$(RACES): $(BUILD)/%: $(BUILD)/obj/%.o $(EMBED_LIBRARY)
	$(STEP) $(LINK) $^ -lm -o $@

.SECONDEXPANSION:
$(SUITES): $(BUILD)/%: $$(call objects,$$*)
	$(STEP) $(LINK) $^ $(HOST_LIBS) -lcriterion -lcjson -lm -o $@

# ---- Sanitizers, fuzzing and coverage ------------------------------------------------------------

FUZZ ?= $(basename $(notdir $(call sources,tests/fuzz/targets)))
FUZZ_SECONDS ?= 600

# The tests and the fuzzers share one build.
SANITIZED = BUILD=$(BUILD)/asan CC=clang CFLAGS='-O1 -g1' \
            SANITIZE='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

.PHONY: clang test-sanitized fuzz coverage
clang:
	@tools/install-packages clang libclang-rt-dev

test-sanitized: clang ## run all tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(MAKE) $(SANITIZED) test

fuzz: clang ## fuzz each parser for ten minutes; FUZZ='ring port' FUZZ_SECONDS=60
	@$(MAKE) $(SANITIZED) $(addprefix $(BUILD)/asan/fuzzers/,$(FUZZ))
	@tests/fuzz/run $(BUILD)/asan $(FUZZ_SECONDS) $(FUZZ)

# The counters are mapped onto their files, so that a daemon which is killed leaves its counts too.
COVERED = BUILD=$(BUILD)/coverage CC=clang LDFLAGS=-fprofile-instr-generate \
          CFLAGS='-O1 -fprofile-instr-generate -fcoverage-mapping -mllvm -runtime-counter-relocation'

coverage: clang ## run all tests, and give the part of each folder's lines that they reach
	@tools/install-packages llvm
	@$(RM) -r $(BUILD)/coverage/counts
	@LLVM_PROFILE_FILE=$(abspath $(BUILD))/coverage/counts/%m%c.profraw $(MAKE) $(COVERED) test
	@tests/report-coverage $(BUILD)/coverage

# libFuzzer steers by the edges that an input takes, and by what it is compared with. The second is
# slow, and in the physics it would teach nothing.
ifneq ($(findstring fuzzer,$(SANITIZE)),)
PHYSICS := $(addprefix server/,base collide state dynamics features laws) client
$(PHYSICS:%=$(BUILD)/obj/%/%.o): STEERING := -fno-sanitize-coverage=trace-cmp
$(foreach isa,$(ISAS),$(KERNELS:%.c=$(BUILD)/obj/%.$(isa).o)): STEERING := -fno-sanitize=fuzzer-no-link
$(BUILD)/obj/tests/%.o: STEERING := -fno-sanitize=fuzzer-no-link
ALL_CFLAGS += -fno-sanitize-coverage=stack-depth,indirect-calls $(STEERING)
endif

FUZZED := $(call objects,tests/fuzz) $(BUILD)/obj/tests/proto/samples.o $(JSON) $(EMBED_LIBRARY) \
          $(addprefix $(BUILD)/obj/server/daemon/,acceptor.o access.o io_poll.o lease.o log.o origin.o)
PORT := port.o port_%.o connection.o forms.o lines.o mention.o statistics.o histogram.o figures.o

$(BUILD)/fuzzers/port: $(filter $(addprefix $(BUILD)/obj/tools/physctl/,$(PORT)),$(call objects,tools/physctl))
$(BUILD)/fuzzers/import: $(filter-out %/command.o %/library.o,$(call objects,tools/physctl/import))
$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/targets/%.o $(FUZZED)
	$(STEP) $(LINK) -fsanitize=fuzzer $$(nm $^ | sed -n 's/.* T __wrap_/-Wl,--wrap=/p') $^ -lcjson -lm -o $@

# ---- The viewer's page ---------------------------------------------------------------------------

VIEWER := tools/viewer
VIEWER_TOOLS := $(VIEWER)/node_modules/.bin/tsc
NPM := npm --prefix $(VIEWER) --no-audit --no-fund --loglevel=error

$(BUILD)/viewer.html: $(wildcard $(addprefix $(VIEWER)/,*.js *.json page/*.* page/*/*)) | $(AFTER_DEPS)
	$(STEP) $(VIEWER)/make-page $@

$(BUILD)/obj/tools/physctl/view/page.o: $(BUILD)/viewer.html
$(BUILD)/obj/tools/physctl/view/page.o: override CPPFLAGS += -DVIEW_PAGE='"$(BUILD)/viewer.html"'

# This empties node_modules, so it waits until the page has no more need of it.
$(VIEWER_TOOLS): $(VIEWER)/package-lock.json | $(BUILD)/viewer.html
	$(STEP) $(NPM) ci --ignore-scripts --prefer-offline >/dev/null && touch $@

.PHONY: test-viewer bench-viewer lint-viewer
test-viewer: $(BUILD)/physd $(BUILD)/physctl $(VIEWER_TOOLS) ## test the viewer in Chromium
	@BUILD=$(abspath $(BUILD)) $(NPM) test --silent

bench-viewer: $(BUILD)/physd $(BUILD)/physctl $(VIEWER_TOOLS) ## time it with 10,000 bodies
	@BUILD=$(abspath $(BUILD)) $(NPM) run --silent bench

lint-viewer: $(VIEWER_TOOLS)
	@$(NPM) run --silent lint

# ---- Releases ------------------------------------------------------------------------------------

include tools/package/package.mk

# ---- Benchmarks ----------------------------------------------------------------------------------

JOLT_CONFIG := $(wildcard $(JOLT)/lib/cmake/Jolt/JoltConfig.cmake)
PEER := $(if $(JOLT_CONFIG),$(BUILD)/bench-jolt.so)

# Jolt's headers must see the settings that it was built with. Those in $<...> are for debugging.
JOLT_FLAGS = $(shell sed -n 's/^ *INTERFACE_COMPILE_[A-Z]* "\(.*\)"/\1/p' $(JOLT_CONFIG) | \
                 tr ';' '\n' | sed '/[<>]/d; s/^[A-Z]/-D&/')

bench: $(BUILD)/bench $(BUILD)/physd $(BUILD)/physctl $(PEER) ## time the scenes and the link; BENCH='wall --runs 1'
	$(BUILD)/bench $(if $(PEER),--peer $(PEER)) $(BENCH)

jolt: ## install the peer that bench compares with, from conda-forge; needs micromamba
	micromamba create --yes --prefix $(abspath $(JOLT)) --channel conda-forge 'jolt-physics=5'

$(BUILD)/bench: $(call objects,tools/bench) $(EXAMPLE_PARTS) $(EMBED_LIBRARY)
	$(STEP) $(LINK) $^ -ldl -lm -o $@

$(BUILD)/bench-jolt.so: tools/bench/jolt.cpp tools/bench/stage.h client/physd.h proto/physd_types.h
	$(STEP) $(CXX) -std=c++17 -O2 -DNDEBUG -Wall -Wextra -fPIC -shared -I. $(JOLT_FLAGS) \
	    -isystem $(JOLT)/include $< -L$(JOLT)/lib -Wl,-rpath,$(abspath $(JOLT))/lib -lJolt -o $@

# ---- Housekeeping --------------------------------------------------------------------------------

CODE := $(sort $(shell find client proto server shm tests tools -name node_modules -prune \
                           -o -name '*.[ch]' -print -o -name '*.cpp' -print))
PYTHON := .ci/check-docs
SCRIPTS += $(filter-out $(PYTHON),$(wildcard .ci/*)) tools/install-packages $(VIEWER)/make-page
SCRIPTS += tests/fuzz/run tests/report-coverage tests/journal/kept/record
TIDIED := $(patsubst %.c,$(BUILD)/tidied/%,$(filter %.c,$(CODE)))

tidy: $(TIDIED)

lint: tidy lint-viewer ## check the format, and run clang-tidy, shellcheck, tsc and eslint
	@clang-format --dry-run --Werror $(CODE)
	@shellcheck $(SCRIPTS)

lint: lint-python
lint-python:
	@/usr/bin/flake8 --max-line-length 100 $(PYTHON) tests/import/art
	@/usr/bin/mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(PYTHON)

lint: lint-lua
lint-lua:
	@mkdir -p $(BUILD) && luacheck --quiet --config tools/load/.luacheckrc tools/load
	@if command -v $(LUALS) >/dev/null; then \
	    $(LUALS) --check tools/load --checklevel Hint --logpath $(BUILD)/luals-log \
	        --metapath $(BUILD)/luals-meta >$(BUILD)/luals.out || { cat $(BUILD)/luals.out; exit 1; }; \
	else echo 'The types of the load scripts were not checked; `make luals` installs the checker.'; fi

luals: ## install the type checker of the load scripts, from conda-forge; needs micromamba
	micromamba create --yes --quiet --prefix $(abspath build/luals) --channel conda-forge \
	    'lua-language-server=3'

# At its default depth the analyzer takes ten times as long.
TIDY_FLAGS := $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics \
              -Xclang -analyzer-config -Xclang max-nodes=20000

$(BUILD)/tidied/%: %.c .clang-tidy $(filter %.h %.def,$(CODE) $(wildcard proto/*.def)) | $(AFTER_DEPS)
	$(STEP) clang-tidy --quiet $< -- $(TIDY_FLAGS) \
	    $(if $(filter $<,$(KERNELS)),$(ISA_FLAGS_$(lastword $(ISAS)))) && touch $@

format: ## format all code
	@clang-format -i $(CODE)

clean: ## remove all that was built
	rm -rf $(BUILD)
