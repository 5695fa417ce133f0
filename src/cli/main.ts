// The grammar of the command. Each subcommand is loaded only when it runs, which keeps `gate` and `--help` quick.
import { Command, CommanderError, Option } from 'commander'
import { describeFailure, isBadInput } from '../system/errors.ts'
import { printable } from '../system/text.ts'
import { VERSION } from '../system/version.ts'
import { EXIT } from './exit-codes.ts'

const program = new Command('dsh-lockstep')
  .description('Keeps DeepSeek Harness (dsh) plugins working as the host releases.')
  .version(VERSION)
  .exitOverride()

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  dsh-lockstep ${line}`).join('\n')}`
}

function hostOption(fallback: string): Option {
  const preset = [fallback]
  return new Option('--dsh <version>', 'a version, a dist-tag or "declared"; may be repeated')
    .default(preset, fallback)
    .argParser((value, earlier: string[]) => (earlier === preset ? [value] : [...earlier, value]))
}

/** Each module's `run` takes the arguments, then the options, and returns the exit code. */
function lazily(load: () => Promise<{ run(...given: never[]): Promise<number> }>) {
  return async (...given: unknown[]): Promise<void> => {
    process.exitCode = await (await load()).run(...(given as never[]))
  }
}

const PLUGIN = 'a folder (every plugin below it), a tarball, or name@version'
const JSON_OUTPUT = 'print the report as JSON'

program
  .command('gate')
  .description('say whether the declarations cover a host; installs and runs nothing')
  .argument('[plugin]', PLUGIN, '.')
  .addOption(hostOption('latest'))
  .option('--json', JSON_OUTPUT)
  .addHelpText('after', examples('gate --dsh 0.2.2-rc.1', 'gate dsh-greeter@1.0.0 --dsh latest --dsh next'))
  .action(lazily(() => import('./commands/gate.ts')))

program
  .command('check')
  .description('install the plugin on the real host, use it, and compare it with its last host')
  .argument('[plugin]', PLUGIN, '.')
  .addOption(hostOption('declared'))
  .option('--scripts', "also run its own typecheck and test scripts, with the host's packages at that version")
  .option('--json', JSON_OUTPUT)
  .addHelpText('after', examples('check --dsh next', 'check packages/search --dsh 0.1.0-rc.8 --json'))
  .action(lazily(() => import('./commands/check.ts')))

program
  .command('changes')
  .description("list the plugin's uses of what the host has changed; runs none of its code")
  .argument('[plugin]', PLUGIN, '.')
  .addOption(hostOption('latest'))
  .option('--from <version>', "the host to compare with (default: the plugin's baseline)")
  .option('--all', 'with --from: list all that changed between the two hosts')
  .option('--json', JSON_OUTPUT)
  .addHelpText('after', examples('changes --dsh next', 'changes --all --from 0.1.0-rc.8 --dsh 0.2.1-rc.2'))
  .action(lazily(() => import('./commands/changes.ts')))

program
  .command('repair')
  .description('make the mechanical fixes, check them on both hosts, and keep those that hold')
  .argument('[dir]', 'the repository, or a folder in it', '.')
  .addOption(hostOption('latest'))
  .option('--dry-run', 'show the diff and write nothing')
  .option('--json', JSON_OUTPUT)
  .addHelpText('after', examples('repair --dsh next --dry-run', 'repair packages/search --dsh 0.2.1-rc.2'))
  .action(lazily(() => import('./commands/repair.ts')))

program
  .command('bump')
  .description('edit the declarations, pins and lockfile as the pull request would')
  .argument('[dir]', 'the repository, or a folder in it', '.')
  .addOption(hostOption('latest'))
  .addOption(new Option('--strategy <how>', 'keep the old hosts, or drop them').choices(['widen', 'replace']))
  .option('--dry-run', 'show the diff and write nothing')
  .option('--resume', 'has no effect: every bump finishes an earlier one')
  .option('--no-read', 'do not compare the code with the new host, which installs that host')
  .option('--no-lockfile', 'leave lockfiles as they are')
  .option('--json', 'list each edit, and each thing left alone, as JSON')
  .addHelpText('after', examples('bump --dsh next --dry-run', 'bump --dsh 0.2.2-rc.1 --strategy replace'))
  .action(lazily(() => import('./commands/bump.ts')))

program
  .command('preflight')
  .description('before you upgrade dsh: what your installed plugins would lose, and what to do')
  .addOption(hostOption('latest'))
  .option('--from <version>', "the dsh that you run now (default: the one on the PATH, or the desktop app's)")
  .option('--profile <name>', 'only this profile')
  .option('--smoke', 'also run each plugin, and then the whole profile, confined where this machine can')
  .option('--json', JSON_OUTPUT)
  .addHelpText('after', examples('preflight --dsh next', 'preflight --dsh 0.2.2-rc.1 --profile web --smoke'))
  .action(lazily(() => import('./commands/preflight.ts')))

program
  .command('init')
  .description('write the workflow and print the badge line')
  .argument('[dir]', 'the repository', '.')
  .option('--bot', 'write the workflow for a hosted bot, not the serverless one')
  .option('--bot-url <url>', "the bot's address, for the badge line")
  .option('--notify', 'with --bot: add the job that sends you release digests')
  .option('--uses <action>', 'where the Action lives, as owner/name@ref (default: where this copy came from)')
  .addHelpText('after', examples('init', 'init --bot --bot-url https://lockstep.example.com'))
  .action(lazily(() => import('./commands/init.ts')))

program
  .command('serve')
  .description('run the bot; it is configured through environment variables')
  .option('--port <port>', 'the port to listen on')
  .option('--host <address>', 'the address to listen on')
  .option('--dry-run', 'log what would be written, and write nothing')
  .addHelpText('after', examples('serve', 'serve --port 8080 --dry-run'))
  .action(lazily(() => import('./commands/serve.ts')))

program.addHelpText(
  'after',
  `${examples('init', 'check --dsh next', 'bump --dsh next --dry-run', 'preflight --dsh latest')}

Exit codes: 0 fine; 1 not covered, needs-bump or broken; 2 bad usage or input; 3 inconclusive.`,
)

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.fine : EXIT.badInput
  } else {
    console.error(`error: ${printable(describeFailure(error))}`)
    // A fault of ours says nothing about the plugin.
    process.exitCode = isBadInput(error) ? EXIT.badInput : EXIT.inconclusive
  }
}
