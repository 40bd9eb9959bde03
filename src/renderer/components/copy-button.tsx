import { Copy } from 'lucide-react'
import { copyText } from '../state/toast.ts'
import { IconButton } from './icon-button.tsx'

export function CopyButton({ label, text }: { label: string; text: string }) {
  return <IconButton action={{ label, icon: Copy, run: () => copyText(text) }} />
}
