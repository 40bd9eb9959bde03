// Runs every command and agent tool that reads what was recorded, and keeps what each printed or wrote.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { SLUICE } from '../../e2e/support/sandbox.ts'
import { direct, legacyClient } from '../../e2e/support/sdk.ts'
import { EXPORT_FORMATS, shareApi } from '../../src/shared/share.ts'

export class Outputs {
  /** `{ kind, label, text }`, where `kind` is the command's name, `file`, `agent` or `snippet`. */
  all = []
  #box

  constructor(box) {
    this.#box = box
    // Most of a sweep's time goes into starting commands.
    box.env.NODE_COMPILE_CACHE = join(box.folder, 'compiled')
  }

  add(kind, label, text) {
    this.all.push({ kind, label, text })
  }

  /** Wrong usage would print nothing worth searching, so it fails the run. */
  async run(...args) {
    const result = await this.#box.run(...args)
    assert.notEqual(result.code, 2, `sluice ${args.join(' ')}: ${result.stderr}`)
    this.add(args[0], `sluice ${args.join(' ')}`, result.stdout + result.stderr)
    return result
  }

  /** For people and as JSON. */
  async runBoth(name, ...args) {
    const split = args.includes('--') ? args.indexOf('--') : args.length
    const results = await Promise.all([
      this.run(name, ...args),
      this.run(name, ...args.toSpliced(split, 0, '--json')),
    ])
    return results[1].stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line))
  }

  async runInto(name, flag, ...args) {
    const file = join(this.#box.folder, `output-${name}`)
    await this.run(...args, flag, file)
    this.add('file', `the file of sluice ${args.join(' ')}`, readFileSync(file, 'utf8'))
    return file
  }

  async readHolds(app) {
    const holds = await this.runBoth('approvals', 'list')
    await this.runBoth('approvals', 'show', holds[0].id)
    await this.run('approvals', 'approve', holds[0].id)
    for (const hold of holds.slice(1)) await app.allow(hold)
  }

  async readSession(id) {
    await Promise.all([
      this.runBoth('frames', '--session', id),
      this.runBoth('doctor', '--session', id),
      this.run('mock', 'create', id),
    ])
    const [recording] = await Promise.all(
      EXPORT_FORMATS.map((format) => this.runInto(`${id}.${format}`, '-o', 'export', id, '--format', format)),
    )
    return recording
  }

  async replayAndDiff(id, ...flags) {
    await this.runInto(`${id}.xml`, '--junit', 'replay', id, '--yes', ...flags)
    await this.run('replay', id, '--yes', '--json', ...flags)
    await this.runBoth('diff', id, 'last')
  }

  async readAsAgent() {
    const agent = await legacyClient(this.#box, direct(this.#box, [process.execPath, SLUICE, 'mcp']))
    const unused = new Set((await agent.listTools()).tools.map(({ name }) => name))
    const ask = async (name, input) => {
      const { isError, content, structuredContent } = await agent.callTool({ name, arguments: input })
      assert.ok(!isError, content[0].text)
      unused.delete(name)
      this.add('agent', `${name} ${JSON.stringify(input)}`, content[0].text)
      return structuredContent
    }
    for (const { id: session } of (await ask('list_sessions', { limit: 100 })).sessions) {
      await ask('get_findings', { session, limit: 100 })
      for (const { id } of (await ask('search_calls', { session, limit: 100 })).calls)
        await ask('read_call', { id })
    }
    assert.deepEqual([...unused], [], 'An agent tool is not swept.')
    return ask
  }

  async copyCalls(app) {
    for (const { id } of await app.calls(''))
      for (const kind of shareApi['share.snippet'].input.shape.kind.options) {
        const text = await app.call('share.snippet', { call: id, kind, reveal: false }).catch((error) => {
          assert.match(error.message, /Copy (?:it|this call) as/)
        })
        if (text) this.add('snippet', `call ${id} as ${kind}`, text)
      }
  }

  /** So that a new command is not forgotten. */
  async assertEveryCommand(besides) {
    const help = (await this.#box.run('--help')).stdout
    const names = /^Commands:\n(.*?)\n\n/ms.exec(help)[1].match(/(?<=^ {2})\w+/gm)
    const swept = new Set(['help', ...besides, ...this.all.map(({ kind }) => kind)])
    assert.deepEqual(
      names.filter((name) => !swept.has(name)),
      [],
      'A command is not swept.',
    )
  }
}
