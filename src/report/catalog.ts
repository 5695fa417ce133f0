// Every finding's code, with its cause in plain words and its fix. docs/findings.md is generated from this.

export interface Explanation {
  /** `error` makes a plugin broken, `obstacle` makes the result inconclusive, and `warning` fails nothing. */
  kind: 'error' | 'obstacle' | 'warning'
  cause: string
  fix: string
  /** An obstacle that the author can remove. */
  actionable?: true
}

const error = (cause: string, fix: string): Explanation => ({ kind: 'error', cause, fix })
const warning = (cause: string, fix: string): Explanation => ({ kind: 'warning', cause, fix })
const obstacle = (cause: string, fix: string): Explanation => ({ kind: 'obstacle', cause, fix })
const removable = (cause: string, fix: string): Explanation => ({ ...obstacle(cause, fix), actionable: true })

export const CATALOG = {
  'not-covered': error(
    'The declarations exclude this host, so a host with a version gate disables the plugin.',
    'Run `dsh-lockstep bump --dsh <version>`, then publish. A host older than all that you declare needs nothing.',
  ),
  'invalid-declarations': error(
    'The gate cannot read `engines` or `peerDependencies`, and denies a plugin that it cannot read.',
    'Make both objects, with a text range for each entry.',
  ),
  'build-failed': error('The plugin does not build.', 'Run the build on a fresh clone, and fix its first error.'),
  'install-failed': error(
    '`dsh plugin add` refuses the packed plugin.',
    'Correct what the message names. The usual cause is a dependency that is not published.',
  ),
  'not-a-bundle': error(
    'The package installs, but the host mounts only packages with `dsh.bundle.patch`.',
    'Write `"dsh": { "bundle": { "patch": "./cordis.patch.yml" } }` in package.json.',
  ),
  'bad-patch': error(
    "The bundle's patch file is not in the package, or is not a YAML list of patches.",
    'Check `dsh.bundle.patch`, and that `files` in package.json includes the file.',
  ),
  'missing-export': error(
    'The plugin imports a name that the module does not export on this host.',
    "Use the export that replaced it (see the host's upgrade guide), or keep this host out of your ranges.",
  ),
  'missing-file': error(
    'The packed plugin lacks a file that it loads. It may work from your checkout all the same.',
    'Add the file to `files` in package.json, or build it before packing.',
  ),
  'missing-package': error(
    'The plugin imports a package that it does not depend on and that this host does not supply.',
    'List it under `dependencies` or, for a host package that is gone, move to its successor.',
  ),
  'missing-service': error(
    'The plugin waits for a service that nothing provides, so it never starts.',
    'Inject the service that replaced it, make it optional with `ctx.inject`, or name its provider under `with`.',
  ),
  'invalid-config': error(
    "A row's configuration does not fit its schema.",
    'Correct the patch, or give what users must configure through the `patch` or `env` setting.',
  ),
  'load-failed': error(
    'A row threw while it was loading.',
    'Fix the error. If the plugin needs configuration, use the `patch` or `env` setting.',
  ),
  'child-failed': error(
    'A child started with `ctx.plugin` or `ctx.inject` threw. The host prints nothing, and the feature is missing.',
    'Fix the error in that child.',
  ),
  'preset-broken': error(
    'An agent preset that the plugin ships does not mount.',
    "Fix the preset's row that the message names.",
  ),
  'row-missing': error(
    'A row that the bundle inserts is absent or disabled in the running host.',
    'Check the `id` of the group that the patch inserts into.',
  ),
  'host-crashed': error(
    'The host ended while the plugin was loaded.',
    'Catch the error, also in timers and promises, and never call `process.exit`.',
  ),
  hang: error(
    'The plugin kept the host from finishing within the time limit.',
    'Make sure that every promise it hands to the host settles.',
  ),
  'render-not-blocks': error(
    '`output.render` must return an array of content blocks. The host accepts anything, and then the turn dies.',
    "Return `[{ type: 'text', text }]`.",
  ),
  'shadowed-host': error(
    "A second copy of a host package is installed with the plugin, and the host's tool calls fail on it.",
    'Move `@deepseek-ai/dsh-*` packages from `dependencies` to `peerDependencies`.',
  ),
  'turn-failed': error(
    "An agent's turn fails with the plugin loaded, and completes without it.",
    "Fix the plugin's listener that throws.",
  ),
  'tool-not-listed': error(
    'The model is not offered a tool that `calls` names.',
    "Check the tool's name, and that it is registered; for an MCP tool, that its server is up.",
  ),
  'call-failed': error('A tool call answered with an error.', 'Fix the tool, or its `arguments` in the settings.'),
  'unexpected-answer': error('A tool answered without the text under `expect`.', 'Fix the tool, or the expectation.'),
  'use-failed': error(
    'A tool, command, route, listener, timer or control fails where it meets the host.',
    'Fix the line that the finding names.',
  ),
  'request-refused': error(
    'The host refuses the arguments of an RPC that the browser half sends. It answers 200, so the page shows nothing.',
    "Send the fields that the host's endpoint now takes.",
  ),
  'session-unreadable': error(
    "After a restart, the host cannot open a session in which the plugin ran. The user's history is lost.",
    'Write only event types that the host knows, and keep your own data elsewhere.',
  ),
  regression: error(
    'This worked on the baseline, and is gone or fails here with nothing in its place.',
    'Use what replaced it. If the loss is known and harmless, list its symbol under `accept`.',
  ),
  'plugins-clash': error('Each of these plugins works alone, and they fail together.', 'Remove one of them.'),
  'page-failed': error(
    'The page shows "Failed to load plugins" in place of the app.',
    'Fix the error in the browser half, or keep on the row that others wait for.',
  ),
  'missing-browser-module': error(
    'The browser half requires a module that this host does not share, and the whole page fails.',
    'Bundle the module, or move to its successor.',
  ),
  'client-not-loaded': error(
    'The package has `dsh.client`, but the page never loads its browser half.',
    "Give the bundle a row whose `name` is exactly the package's name, and list `./package.json` under `exports`.",
  ),
  'slot-refused': error(
    'The host refuses what the plugin registers in a slot.',
    'Register with the options that the slot now takes, such as `key`.',
  ),
  'slot-crashed': error(
    'A component throws when it renders. The page drops it and looks fine.',
    'Fix the component; an import that is now undefined is the usual cause.',
  ),

  'host-half-published': obstacle(
    'The registry does not have every package of this host.',
    'A new release takes ten minutes or more to publish, so try again later. An old one may stay so: name another with `--dsh`.',
  ),
  'host-broken': obstacle(
    'The host fails with no plugin at all.',
    'Nothing to fix in the plugin. Wait for the next host.',
  ),
  'stage-unsupported': obstacle(
    'A step of ours does not work on this host. The message names the inner API that has moved.',
    'Update dsh-lockstep.',
  ),
  'registry-error': obstacle('The registry did not deliver a package.', 'Try again later.'),
  'disk-full': obstacle('The disk that holds the cache or the temporary folder is full.', 'Free some space.'),
  'machine-too-slow': obstacle(
    'A step ran out of time while other programs held the processor.',
    'Try again on a machine that is less busy.',
  ),
  'not-admitted': obstacle(
    "The host's gate refuses the plugin even with an exemption.",
    'Bump the declarations, and check again.',
  ),
  'bad-input': removable('A manifest, a setting or an input cannot be used.', 'Correct what the message names.'),
  'node-too-old': removable(
    'The host needs a newer Node than the one on the PATH.',
    'Install that Node; in a workflow, with `actions/setup-node`.',
  ),
  'no-browser': removable(
    'The plugin changes the page, and no Chrome, Chromium or Edge could be started.',
    'Install one (`apt-get install chromium`), name it in `CHROME_PATH`, or set `browser: false`.',
  ),
  'port-in-use': removable(
    'The plugin listens on a fixed port, and another program has it.',
    'Stop that program, which may be your own dsh, or choose another port through `patch` or `env`.',
  ),
  'needs-configuration': obstacle(
    '`preflight --smoke` leaves out your configuration, environment and credentials, and the plugin fails without them.',
    'Run `dsh-lockstep check` on it, with dummy values in the `patch` setting.',
  ),
  'other-platform': removable(
    'The plugin is not meant for this operating system.',
    'Run the check on one that it lists.',
  ),
  'companion-broken': removable(
    'A plugin under `with` fails on this host by itself.',
    'Name a version of it that works.',
  ),
  'cannot-build': removable(
    'What the build needs could not be installed here: a dependency, its install script, or a `link:` that leaves the repository.',
    'Make the build work on a fresh clone, or build before the check.',
  ),
  'page-not-reached': removable(
    'The plugin serves a page of its own, such as a login, in front of the app.',
    'Use the `patch` or `env` setting to turn that off for the check, or set `browser: false`.',
  ),
  'model-not-reached': removable(
    'The plugin sends the turn to a model provider that needs a login or the network.',
    'Use the `patch` setting to turn that routing off for the check.',
  ),

  flaky: warning(
    'The plugin failed once and then passed. This blocks automerge.',
    'Look for a race in what it does at start.',
  ),
  'symbol-gone': warning(
    'The plugin uses a name that this host does not have. No run has shown what that costs.',
    'Use what replaced it. If the loss is known and harmless, list the symbol under `accept`.',
  ),
  'method-missing': warning(
    'The host calls a method that an object of the plugin does not have.',
    "Add the method, or extend the host's class.",
  ),
  'row-replaced': warning(
    "A row with the id of one of the host's takes its place, and the host prints nothing.",
    'Give your row another id.',
  ),
  'never-provided': warning(
    'Neither the host nor the plugin has this event, service or class. That is fine if another plugin brings it.',
    'Use the name that the host has, or name that other plugin under `with`.',
  ),
  'unknown-session-event': warning(
    'The host refuses to open a session that holds an event type that it does not know.',
    'Keep your own data outside the session.',
  ),
  'host-dependency': warning(
    "A host package under `dependencies` shadows the host's own copy.",
    'Move it to `peerDependencies`.',
  ),
  'peer-npm-rejects': warning(
    'By the rules of npm, a range admits only the prereleases of a version that it names. A checkout gets an older host package, or ERESOLVE.',
    'Add a term for this host to the range, such as `|| ^0.2.1-rc.2`. `bump` does so where there is a lockfile or a host pin.',
  ),
  'script-failed': error(
    "One of the plugin's own scripts passes with the host packages that it pins, and fails with this host's.",
    'Fix the line that the finding names. The `scripts` setting chooses which scripts run.',
  ),
  'peer-gone': warning(
    'The plugin names a peer that this host does not have. The gate compares only its range.',
    'Drop the peer, or move to its successor.',
  ),
  'patched-row-gone': warning(
    'The bundle patches a row that this host does not have, so the patch does nothing.',
    "Use the row's new id, or drop the patch.",
  ),
  'render-repaired': warning(
    '`output.render` does not return content blocks, and only `finalizeContent` repairs it.',
    'Return blocks from `render` itself.',
  ),
  'slot-never-appears': warning(
    'The plugin waits for a slot that this host does not declare, so that part is never shown.',
    'Use the slot that replaced it.',
  ),
  'listener-failed': warning(
    'A listener or a timer throws an error of its own. The host at most logs it, so what it does is missing.',
    'Handle the error.',
  ),
  'page-error': warning('The browser half throws, though it loads and its slots render.', 'Handle the error.'),
  'mcp-no-tools': warning(
    'An MCP row is active but has no tools. Its server is probably down.',
    'Start the server before the check, and list one of its tools under `calls`.',
  ),
  'scripts-blocked': warning(
    'pnpm blocks install scripts until the user allows them.',
    'Do without them, or tell users to allow them.',
  ),
  'oldest-host-unavailable': warning(
    'The oldest declared host can no longer be installed, so it was not tested.',
    'Drop it from your ranges once your users have moved on.',
  ),
} satisfies Record<string, Explanation>

export type FindingCode = keyof typeof CATALOG
