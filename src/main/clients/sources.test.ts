import { symlinkSync } from 'node:fs'
import { join, sep } from 'node:path'
import { expect } from 'vitest'
import { machineOf, put } from '../../../e2e/support/configs.ts'
import { isWindows, test } from '../../../e2e/support/test.ts'
import { expectedSources, findSources } from './sources.ts'

const pathsOn = (platform, home, env = {}) =>
  expectedSources({ platform, home, env }).map(({ clients, path }) => `${clients[0]} ${path}`)

test('knows where each client keeps its file on macOS', () => {
  expect(pathsOn('darwin', '/Users/a b')).toEqual(
    expect.arrayContaining([
      'claude-desktop /Users/a b/Library/Application Support/Claude/claude_desktop_config.json',
      'claude-code /Users/a b/.claude.json',
      'claude-code /Library/Application Support/ClaudeCode/managed-mcp.json',
      'cursor /Users/a b/.cursor/mcp.json',
      'vscode /Users/a b/Library/Application Support/Code/User/mcp.json',
      'windsurf /Users/a b/.config/devin/mcp_config.json',
      'zed /Users/a b/.config/zed/settings.json',
      'codex /Users/a b/.codex/config.toml',
      'gemini /Users/a b/.gemini/settings.json',
      'cline /Users/a b/.cline/data/settings/cline_mcp_settings.json',
    ]),
  )
})

test('and on Windows', () => {
  expect(pathsOn('win32', 'C:\\Users\\a', { APPDATA: 'D:\\Roaming' })).toEqual(
    expect.arrayContaining([
      'claude-desktop D:\\Roaming\\Claude\\claude_desktop_config.json',
      'claude-desktop C:\\Users\\a\\AppData\\Local\\Packages\\Claude_*\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json',
      'claude-code C:\\Program Files\\ClaudeCode\\managed-mcp.json',
      'vscode D:\\Roaming\\Code\\User\\profiles\\*\\mcp.json',
      'windsurf D:\\Roaming\\devin\\mcp_config.json',
      'zed D:\\Roaming\\Zed\\settings.json',
      'codex C:\\ProgramData\\OpenAI\\Codex\\config.toml',
    ]),
  )
})

test.for([
  ['CLAUDE_CONFIG_DIR', 'claude-code /x/.claude.json'],
  ['COPILOT_HOME', 'vscode /x/mcp-config.json'],
  ['XDG_CONFIG_HOME', 'zed /x/zed/settings.json'],
  ['CODEX_HOME', 'codex /x/config.toml'],
  ['GEMINI_CLI_HOME', 'gemini /x/.gemini/settings.json'],
  ['CLINE_MCP_SETTINGS_PATH', 'cline /x'],
  ['CLINE_DATA_DIR', 'cline /x/settings/cline_mcp_settings.json'],
  ['CLINE_DIR', 'cline /x/data/settings/cline_mcp_settings.json'],
])('%s moves a file', ([variable, path]) => {
  expect(pathsOn('linux', '/home/a', { [variable]: '/x' })).toContain(path)
})

test.skipIf(isWindows)(
  'finds profiles and project files, and a shared or linked file once',
  async ({ box }) => {
    const [profile, devin, codex, shared, workspace] = [
      '.config/Code/User/profiles/1f/mcp.json',
      '.config/devin/mcp_config.json',
      '.codex/work.config.toml',
      'shop/.mcp.json',
      'shop/shop.code-workspace',
    ].map((path) => put(box, path, ''))
    put(box, '.codeium/windsurf/other', '')
    symlinkSync(devin, join(box.folder, '.codeium/windsurf/mcp_config.json'))
    const own = expectedSources(machineOf(box, 'linux')).filter(({ scope }) => scope === 'user')
    const found = await findSources(own, [join(box.folder, 'shop')])
    expect(found.map(({ path, clients, scope }) => [path, clients.join(), scope])).toEqual([
      [profile, 'vscode', 'user'],
      [devin, 'windsurf', 'user'],
      [codex, 'codex', 'user'],
      [shared, 'claude-code,vscode', 'project'],
      [workspace, 'vscode', 'project'],
    ])
  },
)

test("Claude Desktop's classic file has a warning once the MSIX package has its own", async ({ box }) => {
  const own = expectedSources(machineOf(box, 'win32'))
    .filter(({ clients }) => clients.includes('claude-desktop'))
    .map((source) => ({ ...source, path: source.path.replaceAll('\\', sep) }))
  const warnings = async () => (await findSources(own, [])).map(({ warning }) => warning)
  const file = 'Roaming/Claude/claude_desktop_config.json'
  put(box, `AppData/${file}`, '{}')
  expect(await warnings()).toEqual([undefined])
  const packaged = put(box, `AppData/Local/Packages/Claude_1/LocalCache/${file}`, '{}')
  expect(await warnings()).toEqual([undefined, expect.stringContaining(`reads ${packaged} and ignores this`)])
})
