import type { Command } from 'commander'
import { UserError } from '../../shared/errors.ts'
import { examples, jsonOption } from './options.ts'
import { plain, print, printJson } from './output.ts'

export function addValidate(program: Command): void {
  program
    .command('validate')
    .description('check a policy file')
    .requiredOption('-c, --config <file>', 'the policy file')
    .addOption(jsonOption())
    .addHelpText('after', examples('sluice validate -c policy.yaml'))
    .action(async ({ config, json }: { config: string; json?: boolean }) => {
      const [{ describeProblems, parsePolicy }, { readPolicyText }] = await Promise.all([
        import('../policy/parse.ts'),
        import('../policy/policy-files.ts'),
      ])
      const text = readPolicyText(config)
      if (text === undefined) throw new UserError(`There is no file ${config}.`, 'not-found')
      const { policy, problems } = parsePolicy(text)
      if (!policy) process.exitCode = 1
      if (json) return printJson(problems.map((problem) => ({ file: config, ...problem })))
      for (const problem of problems) process.stderr.write(`${plain(describeProblems(config, [problem]))}\n`)
      if (policy) await print(['Policy file is valid.'])
    })
}
