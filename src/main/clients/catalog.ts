// The clients that Sluice knows: where each keeps its servers, and how it spells them. One client is one entry.
import { posix, win32 } from 'node:path'
import type { ClientInfo } from '../../shared/clients.ts'

export interface Machine {
  platform: NodeJS.Platform
  /** The user's home folder. */
  home: string
  env: Record<string, string | undefined>
  /** Set where no server is about to start. Reading a pipe may ask the user to unlock it, or never end. */
  skipsPipes?: boolean
}

/** How a client spells its entries. */
export interface Dialect {
  urlKey: string
  headersKey: string
  /** The `type` of each transport. One that has none is what a URL alone means. */
  types: { http?: string; sse?: string }
  /** A URL with no `type` is HTTP+SSE. */
  assumesSse?: boolean
  /** Its entries name variables in fields of their own, and a server gets only those in `env_vars`. */
  namesVariables?: boolean
  isStdioOnly?: boolean
  /** A command has `args`, even if there are none. */
  needsArgs?: boolean
  /** A command has `"type": "stdio"`. */
  needsType?: boolean
  /** On Windows it starts programs only, and so no `.cmd` file. */
  needsCmd?: boolean
}

export interface Location {
  /** A part may end in `*` or start with it. A project's path is relative, with forward slashes. */
  path: string
  /** The keys that lead to a map of servers; `*` is any project. By default the client's own. */
  sections?: string[][]
  /** The file has other uses, and is listed only if it holds a server. */
  isIncidental?: boolean
  /** Why none of its servers can be wrapped. */
  obstacle?: string
  /** Its client writes other things to it all the time, so only a change to a server outdates a preview. */
  isBusy?: boolean
  /** Where it exists, the client reads none of its other files. Names the build that does so. */
  soleFileOf?: string
  /** The folder that shows its client to be installed, if that is not the file's own. */
  signOfClient?: string
}

type Locations = (string | Location | undefined | false)[]
type Folders = ReturnType<typeof foldersOf>

export interface Client extends ClientInfo {
  dialect: Dialect
  section: string
  user(folders: Folders): Locations
  system?(folders: Folders): Locations
  project: (string | Location)[]
}

export function foldersOf({ platform, home, env }: Machine) {
  const join = (...parts: string[]) => (platform === 'win32' ? win32 : posix).join(...parts)
  const by = <T>(mac: T, windows: T, linux: T) =>
    platform === 'darwin' ? mac : platform === 'win32' ? windows : linux
  const roaming = env.APPDATA || join(home, 'AppData/Roaming')
  const xdg = env.XDG_CONFIG_HOME || join(home, '.config')
  return {
    join,
    by,
    env,
    home,
    roaming,
    xdg,
    local: env.LOCALAPPDATA || join(home, 'AppData/Local'),
    programData: env.ProgramData || 'C:\\ProgramData',
    apps: by(join(home, 'Library/Application Support'), roaming, xdg),
  }
}

export const COMMON_DIALECT: Dialect = {
  urlKey: 'url',
  headersKey: 'headers',
  types: { http: 'http', sse: 'sse' },
}
const UNTYPED: Dialect = { ...COMMON_DIALECT, types: {} }
const PORTABLE = [['mcpServers']]
const DESKTOP_FILE = 'claude_desktop_config.json'
const CLINE_FILE = 'cline_mcp_settings.json'
const NO_FILE = 'which are in no config file'

export const CLIENTS: Client[] = [
  {
    id: 'claude-desktop',
    title: 'Claude Desktop',
    restart:
      'Quit Claude Desktop from its menu or tray icon, since closing the window leaves it running, and open it again.',
    outOfReach: [
      'Connectors added in Settings, which belong to your account and are in no config file',
      `Extensions (.mcpb), ${NO_FILE}`,
    ],
    dialect: { ...UNTYPED, isStdioOnly: true },
    section: 'mcpServers',
    user: ({ join, by, apps, local }) => [
      by(false, true, false) && {
        path: join(local, 'Packages/Claude_*/LocalCache/Roaming/Claude', DESKTOP_FILE),
        soleFileOf: "Claude Desktop's MSIX package",
      },
      join(apps, 'Claude', DESKTOP_FILE),
      by(false, false, true) && join(apps, 'claude', DESKTOP_FILE),
    ],
    project: [],
  },
  {
    id: 'claude-code',
    title: 'Claude Code',
    restart: 'Exit Claude Code and start it again.',
    outOfReach: [
      `Connectors of your claude.ai account, ${NO_FILE}`,
      "Servers of plugins, whose files an update replaces. You can add a plugin's .mcp.json by its path",
    ],
    dialect: { ...COMMON_DIALECT, needsCmd: true },
    section: 'mcpServers',
    user: ({ join, env, home }) => [
      {
        path: join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
        sections: [['mcpServers'], ['projects', '*', 'mcpServers']],
        isBusy: true,
        signOfClient: env.CLAUDE_CONFIG_DIR || join(home, '.claude'),
      },
    ],
    system: ({ join, by, env }) => [
      join(
        by(
          '/Library/Application Support/ClaudeCode',
          join(env.ProgramFiles || 'C:\\Program Files', 'ClaudeCode'),
          '/etc/claude-code',
        ),
        'managed-mcp.json',
      ),
    ],
    project: ['.mcp.json'],
  },
  {
    id: 'cursor',
    title: 'Cursor',
    restart: 'Restart Cursor, or turn the server off and on in its MCP settings.',
    outOfReach: [`Servers that extensions register, ${NO_FILE}`],
    dialect: UNTYPED,
    section: 'mcpServers',
    user: ({ join, home }) => [join(home, '.cursor/mcp.json')],
    project: ['.cursor/mcp.json'],
  },
  {
    id: 'vscode',
    title: 'VS Code',
    restart: 'In VS Code, run "MCP: List Servers" and restart the server, or reload the window.',
    outOfReach: [`Servers that extensions provide, ${NO_FILE}`],
    dialect: { ...COMMON_DIALECT, needsType: true },
    section: 'servers',
    user: ({ join, apps, env, home }) => [
      ...['Code', 'Code - Insiders'].flatMap((build) => [
        join(apps, build, 'User/mcp.json'),
        join(apps, build, 'User/profiles/*/mcp.json'),
        { path: join(apps, build, 'User/settings.json'), sections: [['mcp', 'servers']], isIncidental: true },
      ]),
      { path: join(env.COPILOT_HOME || join(home, '.copilot'), 'mcp-config.json'), sections: PORTABLE },
    ],
    project: [
      '.vscode/mcp.json',
      { path: '.mcp.json', sections: PORTABLE },
      { path: '.vscode/settings.json', sections: [['mcp', 'servers']], isIncidental: true },
      { path: '*.code-workspace', sections: [['settings', 'mcp', 'servers']], isIncidental: true },
      {
        path: '.devcontainer/devcontainer.json',
        sections: [['customizations', 'vscode', 'mcp', 'servers']],
        isIncidental: true,
        obstacle: 'It runs in a container, where Sluice is not installed.',
      },
    ],
  },
  {
    id: 'windsurf',
    title: 'Windsurf',
    restart: 'Restart Windsurf (Devin Desktop), or refresh its list of MCP servers.',
    outOfReach: [],
    dialect: { ...UNTYPED, urlKey: 'serverUrl' },
    section: 'mcpServers',
    user: ({ join, by, home, xdg, roaming }) => [
      join(home, '.codeium/windsurf/mcp_config.json'),
      join(home, '.codeium/windsurf-next/mcp_config.json'),
      join(by(xdg, roaming, xdg), 'devin/mcp_config.json'),
      { path: join(by(xdg, roaming, xdg), 'devin/config.json'), isIncidental: true },
    ],
    project: ['.devin/config.json', '.devin/config.local.json'].map((path) => ({ path, isIncidental: true })),
  },
  {
    id: 'zed',
    title: 'Zed',
    restart: 'Restart Zed, or turn the server off and on in its agent settings.',
    outOfReach: ['Servers of extensions, which choose their own command'],
    dialect: { ...UNTYPED, needsArgs: true },
    section: 'context_servers',
    user: ({ join, by, home, xdg, roaming }) => [
      by('', join(roaming, 'Zed/settings.json'), ''),
      join(by(join(home, '.config'), join(home, '.config'), xdg), 'zed/settings.json'),
    ],
    project: [{ path: '.zed/settings.json', isIncidental: true }],
  },
  {
    id: 'codex',
    title: 'Codex',
    restart: 'Exit Codex and start it again.',
    outOfReach: [],
    dialect: { ...UNTYPED, headersKey: 'http_headers', namesVariables: true },
    section: 'mcp_servers',
    user: ({ join, env, home }) =>
      ['config.toml', '*.config.toml'].map((name) => join(env.CODEX_HOME || join(home, '.codex'), name)),
    system: ({ join, by, programData }) => [
      join(by('/etc/codex', join(programData, 'OpenAI/Codex'), '/etc/codex'), 'config.toml'),
    ],
    project: ['.codex/config.toml'],
  },
  {
    id: 'gemini',
    title: 'Gemini CLI',
    restart: 'Exit Gemini CLI and start it again.',
    outOfReach: ['Servers of extensions, whose files an update replaces'],
    dialect: COMMON_DIALECT,
    section: 'mcpServers',
    user: ({ join, env, home }) => [join(env.GEMINI_CLI_HOME || home, '.gemini/settings.json')],
    system: ({ join, by, programData }) =>
      ['settings.json', 'system-defaults.json'].map((name) =>
        join(
          by('/Library/Application Support/GeminiCli', join(programData, 'gemini-cli'), '/etc/gemini-cli'),
          name,
        ),
      ),
    project: ['.gemini/settings.json'],
  },
  {
    id: 'cline',
    title: 'Cline',
    restart: "Restart the server in Cline's MCP Servers panel, or start Cline again.",
    outOfReach: [],
    dialect: { ...COMMON_DIALECT, types: { http: 'streamableHttp', sse: 'sse' }, assumesSse: true },
    section: 'mcpServers',
    user: ({ join, env, home, apps }) => [
      env.CLINE_MCP_SETTINGS_PATH ||
        join(
          env.CLINE_DATA_DIR || join(env.CLINE_DIR || join(home, '.cline'), 'data'),
          'settings',
          CLINE_FILE,
        ),
      ...['Code', 'Cursor'].map((editor) =>
        join(apps, editor, 'User/globalStorage/saoudrizwan.claude-dev/settings', CLINE_FILE),
      ),
      join(home, 'Documents/Cline/MCP', CLINE_FILE),
    ],
    project: [],
  },
]

export const clientInfos = (): ClientInfo[] =>
  CLIENTS.map(({ id, title, restart, outOfReach }) => ({ id, title, restart, outOfReach }))
