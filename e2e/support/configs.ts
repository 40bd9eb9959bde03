// Client configs in a sandbox, and the engine that edits them, in this process.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Configs } from '../../src/main/clients/configs.ts'

export const machineOf = (box, platform = process.platform) => ({ platform, home: box.folder, env: {} })

export function put(box, path, content) {
  const file = join(box.folder, path)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, content)
  return file
}

/** One config file, which is known by its path or else named. */
export function configAt(box, path, content) {
  const file = put(box, path, content)
  const configs = new Configs({
    home: box.home,
    machine: machineOf(box),
    places: [file],
    prepareLauncher: async () => {},
  })
  const listed = async () => configs.fileOf((await configs.read()).find(({ source }) => source.path === file))
  async function change(action, names) {
    const chosen = (await listed()).servers.filter(({ name }) => names.length === 0 || names.includes(name))
    const request = { action, entries: chosen.map(({ key }) => ({ file, key })) }
    const plan = await configs.plan(request)
    const stamps = Object.fromEntries(plan.edits.map((edit) => [edit.file, edit.stamp]))
    return { ...plan, ...(await configs.apply(request, stamps)) }
  }
  return {
    file,
    configs,
    listed,
    wrap: (...names) => change('wrap', names),
    unwrap: (...names) => change('unwrap', names),
    text: () => readFileSync(file, 'utf8'),
    edit: (from, to) => writeFileSync(file, readFileSync(file, 'utf8').replace(from, to)),
  }
}
