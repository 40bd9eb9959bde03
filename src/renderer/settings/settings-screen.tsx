import { useState } from 'react'
import { THEMES, type Settings } from '../../shared/settings.ts'
import { pageCanNotify, setNotifications, useNotifications } from '../approvals/alerts.ts'
import { ActionButton } from '../components/action-button.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Loading } from '../components/placeholder.tsx'
import { PageScreen } from '../components/screen.tsx'
import { Segmented } from '../components/segmented.tsx'
import { disconnectEverything } from '../connect/actions.ts'
import { updateSettings, useService } from '../state/service.ts'
import { attempt, showToast } from '../state/toast.ts'
import { openDataFolder, showLog } from './actions.ts'
import { StartAtLogin, ToolSetting } from './desktop-settings.tsx'
import { Setting, SwitchSetting } from './setting.tsx'
import './settings.css'
import { TeamSettings } from './team-settings.tsx'

const THEME_OPTIONS = THEMES.map((value) => ({
  value,
  label: value.charAt(0).toUpperCase() + value.slice(1),
}))

const LIMITS = [
  {
    name: 'retentionDays',
    title: 'Keep sessions for',
    unit: 'days',
    note: 'Sessions that ended longer ago are deleted, unless pinned.',
  },
  {
    name: 'retentionMegabytes',
    title: 'Keep at most',
    unit: 'MB',
    note: 'Above this size the oldest traffic is deleted, unless pinned.',
  },
  {
    name: 'journalMegabytes',
    title: 'Journal cap',
    unit: 'MB',
    note: 'The most that is kept while Sluice is closed. The oldest goes first.',
  },
] as const

/** Saved on Enter or on leaving the field, never while typing: a half-typed limit would delete traffic. */
function Limit({ limit, settings }: { limit: (typeof LIMITS)[number]; settings: Settings }) {
  const saved = settings[limit.name]
  const [draft, setDraft] = useState<string | null>(null)
  const value = Number(draft ?? saved)
  const isValid = Number.isFinite(value) && value > 0

  const save = () => {
    if (!isValid) return
    if (value === saved) return setDraft(null)
    attempt(
      updateSettings({ [limit.name]: value }).then(() => {
        setDraft(null)
        showToast('Saved')
      }),
    )
  }

  const problem = (
    <span className="toned" data-tone="error" role="alert">
      Enter a number above 0.
    </span>
  )
  return (
    <Setting title={limit.title} note={isValid ? limit.note : problem}>
      <label className="field limit" data-invalid={!isValid || undefined}>
        <input
          inputMode="decimal"
          aria-label={`${limit.title} (${limit.unit})`}
          aria-invalid={!isValid}
          value={draft ?? saved}
          onChange={(event) => setDraft(event.target.value)}
          onBlur={save}
          onKeyDown={({ key }) => {
            if (key === 'Enter') save()
            if (key === 'Escape') setDraft(null)
          }}
        />
        <span className="faint">{limit.unit}</span>
      </label>
    </Setting>
  )
}

function BrowserNotifications() {
  const { on } = useNotifications()
  return (
    <SwitchSetting
      title="Notifications"
      note="The browser tells you when a call waits and this page is not in front."
      on={on}
      set={setNotifications}
    />
  )
}

export function SettingsScreen() {
  const { settings, info } = useService()
  if (!settings || !info) return <Loading />
  return (
    <PageScreen title="Settings" className="settings">
      <h2 className="caption">General</h2>
      <div className="card">
        <Setting title="Theme">
          <Segmented
            label="Theme"
            options={THEME_OPTIONS}
            value={settings.theme}
            onChange={(theme) => attempt(updateSettings({ theme }))}
          />
        </Setting>
        {pageCanNotify && <BrowserNotifications />}
        {info.isDesktop && (
          <>
            <SwitchSetting
              title="Notifications"
              note="The system tells you when a call waits. Its arguments are not shown."
              on={settings.notifications}
              set={(notifications) => updateSettings({ notifications })}
            />
            <StartAtLogin />
            <ToolSetting />
          </>
        )}
      </div>
      <h2 className="caption">Storage</h2>
      <div className="card">
        <SwitchSetting
          title="Redact secrets"
          note="Sessions that start from now on are recorded without likely secrets, for good. The traffic is not changed."
          on={settings.redact}
          set={(redact) => updateSettings({ redact })}
        />
        {LIMITS.map((limit) => (
          <Limit key={limit.name} limit={limit} settings={settings} />
        ))}
      </div>
      <h2 className="caption">Team</h2>
      <TeamSettings settings={settings} />
      <h2 className="caption">Clients</h2>
      <div className="card">
        <Setting
          title="Before you uninstall"
          note="Puts every client's config back, so that its servers start without Sluice. You see the changes first."
        >
          <ActionButton action={disconnectEverything} />
        </Setting>
      </div>
      <h2 className="caption">About</h2>
      <div className="card">
        <Setting title="Data folder" note={<span className="mono">{info.home}</span>}>
          <div className="setting-buttons">
            {info.isDesktop && <IconButton action={openDataFolder} />}
            <CopyButton label="Copy the data folder's path" text={info.home} />
          </div>
        </Setting>
        <Setting title="Log file" note={<span className="mono">{info.logFile}</span>}>
          <div className="setting-buttons">
            {info.isDesktop && <IconButton action={showLog} />}
            <CopyButton label="Copy the log file's path" text={info.logFile} />
          </div>
        </Setting>
        <Setting title="Version">
          <span className="soft">{info.version}</span>
        </Setting>
      </div>
    </PageScreen>
  )
}
